// The errors that end a run. Their messages are shown to the user as they are.
#pragma once

#include <stdexcept>

namespace hllcheck {

/// A wrong call or bad input: exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The check could not be made: exit status 3.
struct CheckError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One check cannot be made on this target, but others can.
struct Untestable : CheckError {
  using CheckError::CheckError;
};

/// The target lacks what one check is about.
struct Unsupported : Untestable {
  using Untestable::Untestable;
};

}  // namespace hllcheck
