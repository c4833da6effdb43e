// The cases that every run holds, whatever its seed: one for each known edge.
#pragma once

#include <vector>

#include "harness/case/case.hpp"

namespace hllcheck::harness {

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

// The ways in which a server can come to read a value.

/// Each makes a server walk the whole body of the key k: the first by counting, the others by
/// merging or by turning it dense.
const std::vector<Case>& whole_walks();

/// The whole walks, and every other use of k by a PF command.
const std::vector<Case>& all_paths();

/// SET k `value`, then `path`.
Case with_value(Argument value, const Case& path);

}  // namespace hllcheck::harness
