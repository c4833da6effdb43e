// Which of a report's findings a baseline already knows.
#pragma once

#include "harness/case/baseline.hpp"
#include "harness/report/report.hpp"

namespace hllcheck {

/// Moves to `known` each finding that the baseline lists for all of its targets, and notes
/// each listed requirement that passed.
void apply_baseline(Report& report, const Baseline& baseline);

/// `earlier`, with an entry added for each new finding and each of its targets.
Baseline extended_baseline(const Report& report, Baseline earlier);

}  // namespace hllcheck
