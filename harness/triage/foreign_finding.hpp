// Another hash or format is one finding, which points to the generic profile.
#pragma once

#include "harness/run/case_runner.hpp"
#include "harness/run/probes.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck::harness {

/// Gives a finding that follows from it the title and the remedy that say so.
void word_as_foreign(Finding& finding, const Foreignness& foreign, const TargetFacts& facts);

/// From the case that shows it; nothing if that shows no difference now.
std::optional<Finding> foreign_finding(CaseRunner& runner, std::size_t subject,
                                       const Foreignness& foreign);

}  // namespace hllcheck::harness
