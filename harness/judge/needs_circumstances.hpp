// Tells a bug that needs a case's circumstances from one that only showed in them.
#pragma once

#include "harness/judge/judge.hpp"

namespace hllcheck::harness {

/// Whether a difference that was seen in `circumstances` is explained by those of the same steps
/// when they run plainly.
bool shows_plainly(const Difference& seen, Circumstances circumstances,
                   const std::vector<Difference>& plain, bool may_corrupt_memory);

}  // namespace hllcheck::harness
