// Runs Redis's commands on a library. It has sketches, not keys, so the keys are kept here.
#pragma once

#include <map>
#include <vector>

#include "harness/case/sketch_commands.hpp"
#include "harness/case/sketches.hpp"

namespace hllcheck::harness {

class SketchKeys {
 public:
  SketchKeys(Sketches& library, const SketchClaims& claims) : library_(library), claims_(claims) {}

  /// For a command that the claims allow. SET loads, GET dumps, and COPY does one and then the
  /// other.
  hll::Reply run(const hll::Command& command);
  /// Whether the key holds a value that the library would not load.
  [[nodiscard]] bool has_refused(const std::string& key) const;
  /// Drops every sketch.
  void clear();

 private:
  using Id = Sketches::Id;
  using Words = std::span<const std::string>;

  struct Entry {
    Id sketch = 0;
    /// Set if the library would not make the sketch, or load `bytes`. It is the reply to each later
    /// use of the key, because Redis too accepts the SET and refuses the use.
    std::optional<hll::Reply> refusal;
    std::string bytes;
  };

  void store(const std::string& key, Entry entry);
  /// The distinct sketches of the keys that exist, but for that of `except`.
  [[nodiscard]] std::vector<Id> sketches_of(Words keys, const std::string* except = nullptr) const;
  /// Calls `change` with a key's sketch. A missing key is created, unless `change` refuses.
  template <typename Change>
  Sketches::Refusal write(const std::string& key, Change change);

  hll::Reply create(const std::string& key, const std::string& precision);
  hll::Reply add(const std::string& key, Words elements, bool are_hashes);
  Sketches::Answer<std::int64_t> count(Words keys);
  Sketches::Refusal load(const std::string& key, const std::string& bytes);
  hll::Reply dump(const std::string& key, bool is_tight);
  hll::Reply copy(const std::string& from, const std::string& to);

  Sketches& library_;
  SketchClaims claims_;
  std::map<std::string, Entry> entries_;
};

}  // namespace hllcheck::harness
