// What the coverage of circumstances means for a run.
#pragma once

#include "harness/run/pair_coverage.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::harness {

/// Adds the counts and a note, and what was left out as gaps or as not tested. Nothing if no
/// circumstance was asked for.
void account_for_coverage(Results& results, std::map<std::string, std::uint64_t>& counts,
                          const PairCoverage& coverage);

}  // namespace hllcheck::harness
