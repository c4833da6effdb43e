// The errors that end a run. Their messages are shown to the user as they are.
#pragma once

#include <stdexcept>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

/// Invalid arguments or bad input: exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// hllcheck itself failed, or cannot reach something that was asked for. It is reported as a gap.
struct CheckError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One check is skipped for safety on this target, or does not apply to it. That is not a gap.
struct Untestable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The target does not have the feature that one check tests.
struct Unsupported : Untestable {
  using Untestable::Untestable;
};

}  // namespace hllcheck::harness
