// Which circumstances run together.
#pragma once

#include <vector>

#include "harness/case/circumstance.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck {

/// A few sets without conflicts. Every circumstance that does not stand apart is absent from most,
/// and is in at least one in which no script, transaction or other circumstance masks it. Many hold
/// at once, so that most pairs meet although few servers are started.
std::vector<Circumstances> draw_combinations(Random& random);

}  // namespace hllcheck
