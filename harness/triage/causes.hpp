// Which findings one fault explains.
#pragma once

#include <span>

#include "harness/triage/crash_state.hpp"

namespace hllcheck {

std::string cause_named_after(const CrashState& state);

/// Gives each its cause, unless it has one, and sorts them: worst first, with those of one cause
/// together, and the plainest of them leading.
void group_by_cause(std::vector<Finding>& findings);

/// Of findings that are grouped.
std::vector<std::span<const Finding>> causes_in(std::span<const Finding> findings);

}  // namespace hllcheck
