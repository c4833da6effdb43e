// Edits that leave the data as it is, and change how it gets to the HyperLogLog code. A server
// allocates a value differently for each way in.
#pragma once

#include "harness/case/case.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck {

/// Shortens the value of a SET, and gives the APPEND or SETRANGE that makes it whole again.
Step split_off_tail(Step& set, Random& random);

/// With some of its steps sent through RESTORE, a script or a transaction.
Case with_indirect_steps(const Case& whole, Random& random);

}  // namespace hllcheck
