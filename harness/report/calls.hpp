// A library's case as calls on sketches, which is how its maintainer thinks of it.
#pragma once

#include "harness/case/case.hpp"

namespace hllcheck::harness {

struct SketchCall {
  /// Such as "merge(a, b)".
  std::string text;
  /// The true size of the set that it changes or counts, such as "301 elements". It is empty for a
  /// sketch that was loaded from given bytes.
  std::string size;
};

/// One for each step.
std::vector<SketchCall> calls_of(const Case& source);

/// The calls with their numbers, one to a line, and an arrow at the step that fails. Adds in a row
/// become one line, and the middle of a long case is left out.
std::string calls_text(const Case& source, std::size_t failing_step);

}  // namespace hllcheck::harness
