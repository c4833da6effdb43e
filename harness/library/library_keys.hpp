// Runs Redis's commands on the library that this program is linked with.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "harness/case/sketch_commands.hpp"

namespace hllcheck {

/// The optional functions of library.h that are defined.
SketchClaims linked_library_claims();

/// A library has sketches, not keys, so the keys are kept here.
class LibraryKeys {
 public:
  /// For a command that the library's claims allow.
  hll::Reply run(const hll::Command& command);
  /// Whether the key holds a value that the library would not load.
  [[nodiscard]] bool has_refused(const std::string& key) const;
  void clear() { entries_.clear(); }

 private:
  using Sketch = std::unique_ptr<void, void (*)(void*)>;
  using Keys = std::span<const std::string>;

  struct Entry {
    /// Null if the library would not load `refused`.
    Sketch sketch;
    std::string refused;
  };

  static Sketch new_sketch();
  void* sketch_for_writing(const std::string& key);
  /// The distinct sketches of the keys that exist, but for `except`.
  [[nodiscard]] std::vector<void*> sketches_of(Keys keys, const void* except = nullptr) const;
  [[nodiscard]] std::optional<hll::Reply> refusal_among(Keys keys) const;

  hll::Reply add(const std::string& key, Keys elements);
  hll::Reply count(Keys keys);
  hll::Reply merge(const std::string& key, Keys sources);
  hll::Reply load(const std::string& key, const std::string& bytes);
  hll::Reply dump(const std::string& key);

  std::map<std::string, Entry> entries_;
};

}  // namespace hllcheck
