// Which findings one bug explains.
#pragma once

#include <span>

#include "harness/run/fault_key.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck::harness {

std::string cause_named_after(const CrashState& state);

/// Gives each its cause, unless it has one, and sorts them: worst first, with those of one cause
/// together, and the plainest of them leading.
void group_by_cause(std::vector<Finding>& findings);

/// Of findings that are grouped.
std::vector<std::span<const Finding>> causes_in(std::span<const Finding> findings);

/// What crashed in a finding.
inline CrashState crash_state_of(const Finding& finding) {
  return finding.signature.kind == Kind::crash
             ? crash_state_in(finding.evidence.log, finding.evidence.signal)
             : CrashState{};
}

inline FaultKey fault_of(const Finding& finding) {
  return {finding.signature, crash_state_of(finding)};
}

// One bug breaks several laws. Their shrunk cases tell which belong together.

/// A finding can explain only those that are at least as deep. Zeros if it is no law's.
std::array<std::size_t, 3> depth_of_law(const Finding& finding);

/// Whether `other` needs all that `plain` needs: merging, counting a union, or loading.
bool one_bug_breaks_both(const Finding& plain, const Finding& other);

}  // namespace hllcheck::harness
