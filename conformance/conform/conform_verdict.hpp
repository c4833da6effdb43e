// What a run of conform comes to, under any profile.
#pragma once

#include "harness/case/baseline.hpp"
#include "harness/report/report.hpp"

namespace hllcheck {

/// For a report that is settled: the headline, the levels, the matrix and the unexpected passes.
void add_conform_verdict(Report& report, const Baseline& baseline);

}  // namespace hllcheck
