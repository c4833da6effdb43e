// The errors that end a run. Their messages are shown to the user as they are.
#pragma once

#include <stdexcept>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

/// A wrong call or bad input: exit status 2.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Our side failed, or something that was asked for is out of reach: a gap.
struct CheckError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One check is withheld from this target, or does not suit it. That is no gap.
struct Untestable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The target lacks what one check is about.
struct Unsupported : Untestable {
  using Untestable::Untestable;
};

}  // namespace hllcheck::harness
