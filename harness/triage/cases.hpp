// Triage of what was observed in cases.
#pragma once

#include <span>

#include "harness/system/run_context.hpp"
#include "harness/triage/reproduce.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::harness {

/// Tries each again, and shrinks it. Returns those that are findings, one for each comparison and
/// id; notes and gaps go to `results`. After an interrupt, they stay as they were seen. `generator`
/// made the occurrences that have a number.
std::vector<Reproduction> triage_cases(const CaseRunner& runner,
                                       std::span<const Observation> observations, Results& results,
                                       const RunContext& context = {},
                                       const Generator* generator = nullptr);

/// For what was seen during other work. If it reproduces, the check that looks for it will report
/// it. If it does not, it may never be seen again, so it is returned if it counts as a finding.
std::vector<Reproduction> triage_in_passing(const CaseRunner& runner,
                                            std::vector<Observation> observations,
                                            Results& results);
/// The same, for all that the subjects did while they were set up.
std::vector<Reproduction> triage_set_up(const CaseRunner& runner, Results& results);

Finding make_finding(const Reproduction& reproduction, std::span<const Subject> subjects);
void add_findings(Results& results, const CaseRunner& runner, std::span<const Reproduction> found);

}  // namespace hllcheck::harness
