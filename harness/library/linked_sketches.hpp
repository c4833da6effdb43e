// The library that this program is linked with.
#pragma once

#include <memory>
#include <vector>

#include "harness/case/sketch_commands.hpp"
#include "harness/case/sketches.hpp"

namespace hllcheck::harness {

/// What hllcheck_hello gives; null if it is not defined.
const char* linked_library_hello();
/// What the functions of library.h that are defined say, and the hello.
const SketchClaims& linked_library_claims();
/// What the library has allocated in its calls, and not freed. It needs AddressSanitizer.
std::uint64_t bytes_held_by_library();

class LinkedSketches final : public Sketches {
 public:
  Answer<Id> create() override;
  Answer<Id> load(std::string_view bytes) override;
  void drop(Id sketch) override;
  Answer<bool> add(Id sketch, std::span<const std::string> elements) override;
  Refusal merge(Id into, Ids sources) override;
  Answer<std::int64_t> count(Id sketch) override;
  Answer<std::int64_t> count_union(Ids sketches) override;
  Answer<std::string> dump(Id sketch) override;

 private:
  struct Free {
    void operator()(void* sketch) const;
  };

  Id keep(void* sketch);
  [[nodiscard]] std::vector<void*> pointers_to(Ids sketches) const;

  std::vector<std::unique_ptr<void, Free>> sketches_;
};

}  // namespace hllcheck::harness
