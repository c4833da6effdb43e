// An audit's answers, and its exit status.
#pragma once

#include "harness/report/report.hpp"
#include "harness/run/survey.hpp"

namespace hllcheck {

/// Sets the verdict, headline and status of a report that has its targets and findings.
/// Without a `threshold`, no finding gives status 1.
void give_verdict(Report& report, const Tally& tally, std::optional<Severity> threshold,
                  bool is_whole);

}  // namespace hllcheck
