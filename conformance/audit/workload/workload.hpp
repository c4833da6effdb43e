// The user's own traffic, on both sides of a move.
#pragma once

#include "conformance/audit/move/move.hpp"
#include "conformance/audit/workload/lockstep.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

/// Adds a finding for each shape of command that gets other answers, the traffic's costs, the gaps,
/// and a line of the verdict.
void compare_workload(Traffic& traffic, const WorkloadSetting& setting, Move& move,
                      Progress& progress);

}  // namespace hllcheck
