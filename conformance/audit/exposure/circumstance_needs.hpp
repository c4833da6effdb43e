// The commands and settings that stand behind a case's circumstances.
#pragma once

#include "harness/case/circumstance.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck {

/// It leaves the reach alone: a server may come to be in any circumstance.
void add_needs_of(Circumstances circumstances, Needs& needs);

}  // namespace hllcheck
