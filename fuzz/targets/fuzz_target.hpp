// What is fuzzed. Each target is one small file.
#pragma once

#include <span>

#include "fuzz/mutate/search_space.hpp"

namespace hllcheck::fuzz {

/// A target has `to_case` or `read`.
struct FuzzTarget {
  std::string_view name;
  /// The case that an input stands for, if any. It runs in process or on live servers, and is
  /// judged.
  std::shared_ptr<const Case> (*to_case)(std::string_view input) = nullptr;
  /// Gives an input to one of hllcheck's own readers, and says whether it was accepted. It throws
  /// std::logic_error if the reader is wrong.
  bool (*read)(std::string_view input) = nullptr;
  /// Without one, the engine mutates bytes.
  const SearchSpace* space = nullptr;
  /// Whether it runs by default under the generic profile, instead of under Redis's profiles.
  bool is_generic = false;

  /// In bytes. A target without a search space gets libFuzzer's default.
  [[nodiscard]] std::size_t longest_input() const {
    return space != nullptr ? kLongestInput : 4096;
  }
};

/// A target whose inputs are the cases that a search space admits.
template <const SearchSpace& kSpace>
constexpr FuzzTarget case_target(std::string_view name, bool is_generic = false) {
  return {name, [](std::string_view input) { return kSpace.read(input); }, nullptr, &kSpace,
          is_generic};
}

/// How libFuzzer should share its time among the target's inputs, each as NAME=VALUE.
std::vector<std::string> libfuzzer_options(const FuzzTarget& target);

/// A file of this folder makes its target known by defining one of these.
class RegisteredTarget {
 public:
  explicit RegisteredTarget(FuzzTarget target) noexcept;
  RegisteredTarget(const RegisteredTarget&) = delete;
  RegisteredTarget& operator=(const RegisteredTarget&) = delete;

 private:
  FuzzTarget target_;
};

/// Those with a search space come first, and the quickest of them first.
std::span<const FuzzTarget* const> fuzz_targets();
/// Throws InputError, which lists the names.
const FuzzTarget& fuzz_target_named(std::string_view name);

/// The target that this program or shared library is named after. A whole server takes too long to
/// link once for each target, so one file has many names.
const FuzzTarget& linked_target();

}  // namespace hllcheck::fuzz
