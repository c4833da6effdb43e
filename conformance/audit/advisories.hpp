// The advisories of an audit: which are tried, and what the move does about each.
#pragma once

#include "conformance/audit/config/configuration.hpp"
#include "conformance/audit/move/move.hpp"
#include "harness/triage/advisories.hpp"

namespace hllcheck {

/// By subject. Limits that let in an element of 2 GiB have it tried, or leave a gap.
std::vector<std::vector<Advisory>> advisories_under(CaseRunner runner, AdvisoryOptions options,
                                                    const Configuration& configuration);

/// Takes each that a running server was shown to have, although its stand-in was not.
void prefer_proven(std::vector<Advisory>& of_stand_in, std::span<const Advisory> of_running);

/// Names the advisory in each finding that shows it, and adds a finding for each that none shows.
void record_advisories(Move& move, std::span<const Advisory> of_today,
                       std::span<const Advisory> of_candidate);

}  // namespace hllcheck
