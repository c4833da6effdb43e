// The server-level requirements, on every side of an audit.
#pragma once

#include "conformance/audit/move.hpp"
#include "conformance/spec/check/check_requirement.hpp"

namespace hllcheck {

/// By subject, then by requirement.
using ServerOutcomes = std::vector<std::vector<RequirementOutcome>>;

ServerOutcomes run_server_checks(const CaseRunner& runner, std::uint64_t seed);

/// Adds the findings, quirks and gaps, and one line of the verdict.
void compare_server_checks(const ServerOutcomes& outcomes, std::span<const Subject> subjects,
                           Move& move);

}  // namespace hllcheck
