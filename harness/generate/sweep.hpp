// The cases that every run holds, whatever its seed: one for each known edge.
#pragma once

#include <vector>

#include "harness/case/case.hpp"

namespace hllcheck {

using Cases = std::vector<Case>;

// Parts of the sweeps. Each adds its cases to a list.
void sweep_rank_pairs(Cases& cases);
void sweep_runs(Cases& cases);
void sweep_limits(Cases& cases);
void sweep_cached_counts(Cases& cases);
void sweep_elements(Cases& cases);
void sweep_stairs(Cases& cases);
void sweep_change_counts(Cases& cases);
void sweep_key_counts(Cases& cases);
void sweep_header_bytes(Cases& cases);
void sweep_strings(Cases& cases);
void sweep_types(Cases& cases);
void sweep_bodies(Cases& cases);
void sweep_totals(Cases& cases);

/// What runs in every circumstance: each class of input through each command.
void sweep_for_circumstances(Cases& cases);
/// Those, unless the circumstances pause. Then they are joined, so that one pause serves them all.
Cases fixed_cases_for(Circumstances circumstances);
/// Hundreds of keys, and thousands of elements.
void sweep_large_commands(Cases& cases);

/// Ranks, registers, runs, limits, caches, estimates, elements and keys.
std::vector<Case> sweep_of_valid_data();

/// Headers, types, arguments, malformed bodies and totals past the limits of integers.
std::vector<Case> sweep_of_bad_input();

}  // namespace hllcheck
