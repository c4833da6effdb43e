// What crashed in a finding.
#pragma once

#include "harness/system/crash_state.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck {

inline CrashState crash_state_of(const Finding& finding) {
  return finding.signature.kind == Kind::crash
             ? crash_state_in(finding.evidence.log, finding.evidence.signal)
             : CrashState{};
}

}  // namespace hllcheck
