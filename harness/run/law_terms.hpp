// Finds by experiment what the laws must allow a target.
#pragma once

#include "harness/run/case_runner.hpp"

namespace hllcheck {

/// The replies to a case, which triage_set_up() judges later. Nothing if the target cannot run it,
/// fails on it, or refuses a step.
std::optional<std::vector<hll::Reply>> replies_to(Target& target, const Case& source,
                                                  Duration timeout);

/// A runner with a target of its own.
CaseRunner runner_for(const Subject& subject, Duration timeout);

/// The target, to be judged by the laws for 2^precision registers.
Subject judged_by_laws(std::unique_ptr<Target> target, unsigned precision, Duration timeout);

}  // namespace hllcheck
