// The server-level requirements, on every side of an audit.
#pragma once

#include "conformance/audit/move/move.hpp"
#include "conformance/spec/check/check_requirement.hpp"

namespace hllcheck {

/// By subject, then by requirement.
using ServerOutcomes = std::vector<std::vector<RequirementOutcome>>;

ServerOutcomes run_server_checks(const CaseRunner& runner, std::uint64_t seed);

/// Takes those of `preferred` that were tested, and gives their ids.
std::vector<std::string> prefer_tested(std::vector<RequirementOutcome>& outcomes,
                                       std::span<const RequirementOutcome> preferred);

/// Adds the findings, quirks and gaps, and one line of the verdict.
void compare_server_checks(const ServerOutcomes& outcomes, Move& move);

}  // namespace hllcheck
