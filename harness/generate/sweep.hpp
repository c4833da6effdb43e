// The cases that every run holds, whatever its seed: one for each known edge.
#pragma once

#include "harness/case/case_file.hpp"
#include "harness/generate/values.hpp"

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
/// Each value has 32 MiB. The audit leaves them out, since an advisory's triggers do the same.
void sweep_totals_of_short_runs(Cases& cases);

/// What runs in every circumstance: each class of input through each command.
void sweep_for_circumstances(Cases& cases);
/// The same cases. If the circumstances pause, they are joined, so that one pause serves them all.
Cases fixed_cases_for(Circumstances circumstances);
/// Hundreds of keys, and thousands of elements. With `may_set`, the keys are made by SET, which is
/// far quicker than PFADD in circumstances that watch each PF command.
void sweep_large_commands(Cases& cases, bool may_set);

/// Ranks, registers, runs, limits, caches, estimates, elements and keys.
Cases sweep_of_valid_data();

/// Headers, types, arguments, malformed bodies and totals past the limits of integers.
Cases sweep_of_bad_input();

// A path is a few steps that make a server read the value of the key k.

/// Each makes a server walk the whole body of the key k: the first by counting, the others by
/// merging or by turning it dense.
const Cases& whole_walks();
/// One whole walk for each of a server's three loops: counting, merging and turning dense.
const Cases& distinct_walks();

/// The whole walks, and every other use of k by a PF command.
const Cases& all_paths();

/// SET k `value`, then `path`.
Case with_value(Argument value, const Case& path);
/// Adds one such case for each path.
void add_with_each_path(Cases& cases, const Argument& value, const Cases& paths);

}  // namespace hllcheck::harness
