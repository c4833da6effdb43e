// What is fuzzed. Each target is one small file, and becomes one executable.
#pragma once

#include <span>

#include "fuzz/mutate/focus.hpp"

namespace hllcheck {

/// A target has `to_case` or `read`.
struct FuzzTarget {
  std::string_view name;
  /// The case that an input stands for, if any. It runs in process or on live servers, and is
  /// judged.
  std::optional<Case> (*to_case)(std::string_view input) = nullptr;
  /// Gives an input to one of hllcheck's own readers, and says whether it was accepted. It throws
  /// std::logic_error if the reader is wrong.
  bool (*read)(std::string_view input) = nullptr;
  /// Without one, the engine mutates bytes.
  const Focus* focus = nullptr;
};

/// A target whose inputs are the cases that a focus admits.
template <const Focus& kFocus>
constexpr FuzzTarget case_target(std::string_view name) {
  return {name, [](std::string_view input) { return kFocus.read(input); }, nullptr, &kFocus};
}

std::span<const FuzzTarget* const> fuzz_targets();
/// Throws InputError, which lists the names.
const FuzzTarget& fuzz_target_named(std::string_view name);

}  // namespace hllcheck
