// Which findings a baseline has accepted.
#pragma once

#include <span>

#include "harness/case/baseline.hpp"
#include "harness/triage/causes.hpp"

namespace hllcheck::harness {

/// An entry may spell out words that reports mask, so it is matched with the target as the user
/// wrote it, as well as with its `name` in reports.
bool names_target(const BaselineEntry& entry, const std::string& name);

/// Removes and returns each finding that the baseline covers on all of its targets.
std::vector<Finding> take_known(std::vector<Finding>& findings, const Baseline& baseline);

/// The baseline, and its crashes again under the names that these findings give their functions,
/// where `program` no longer has the old ones.
Baseline with_renames(Baseline baseline, std::span<const Finding> findings,
                      const ProgramNames& program);

/// `earlier`, with an entry added for each finding and each of its targets.
Baseline extended_baseline(const std::vector<Finding>& findings, Baseline earlier);

}  // namespace hllcheck::harness
