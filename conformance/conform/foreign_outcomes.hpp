// The requirements that a target fails only because it is another HyperLogLog than Redis's.
#pragma once

#include "conformance/spec/check/check_requirement.hpp"
#include "harness/run/foreign.hpp"

namespace hllcheck {

/// One of them keeps its finding, which then says so. The others become "not supported".
void fold_foreign_outcomes(std::span<const Requirement* const> requirements,
                           std::span<RequirementOutcome> outcomes, const Foreignness& foreign,
                           const TargetFacts& facts);

}  // namespace hllcheck
