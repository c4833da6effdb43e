// The cases that every run holds, whatever its seed: one for each known edge.
#pragma once

#include <vector>

#include "harness/case/case.hpp"

namespace hllcheck {

/// Ranks, registers, runs, limits, caches, estimates, elements and keys.
std::vector<Case> sweep_of_valid_data();

/// Headers, types, arguments, malformed bodies and totals past the limits of integers.
std::vector<Case> sweep_of_bad_input();

}  // namespace hllcheck
