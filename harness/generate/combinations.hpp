// Which circumstances run together.
#pragma once

#include <vector>

#include "harness/case/circumstance.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck {

/// A few sets without conflicts. Every circumstance is in at least one, and absent from most. Many
/// hold at once, so that a fault which needs two has a chance, and few servers are started.
std::vector<Circumstances> draw_combinations(Random& random);

}  // namespace hllcheck
