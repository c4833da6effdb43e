// The ways in which a server can come to read a value.
#pragma once

#include <vector>

#include "harness/case/case.hpp"

namespace hllcheck {

/// Each makes a server walk the whole body of the key k: the first by counting, the others by
/// merging or by turning it dense.
const std::vector<Case>& whole_walks();

/// The whole walks, and every other use of k by a PF command.
const std::vector<Case>& all_paths();

/// SET k `value`, then `path`.
Case with_value(Argument value, const Case& path);

}  // namespace hllcheck
