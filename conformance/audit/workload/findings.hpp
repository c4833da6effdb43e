// From the differences of a pass to findings.
#pragma once

#include "conformance/audit/move/move.hpp"
#include "conformance/audit/workload/pass.hpp"

namespace hllcheck {

/// Tries a few of each group again, and records those that chance does not explain. Says whether
/// there is any. Throws CheckError.
bool record_differences(const Pass& pass, Traffic& traffic, const WorkloadSetting& setting,
                        Move& move, Progress& progress);

}  // namespace hllcheck
