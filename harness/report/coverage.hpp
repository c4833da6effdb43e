// The coverage of circumstances, in a report.
#pragma once

#include "harness/report/report.hpp"
#include "harness/run/pair_coverage.hpp"

namespace hllcheck {

/// Adds the counts and a note, and lists what was left out. Nothing if no circumstance was asked
/// for.
void report_coverage(Report& report, const PairCoverage& coverage);

}  // namespace hllcheck
