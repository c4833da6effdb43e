// The user's own traffic, on both sides of an upgrade.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"
#include "conformance/audit/workload/lockstep.hpp"
#include "conformance/audit/workload/pass.hpp"
#include "conformance/audit/workload/traffic.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::conformance {

/// Adds a finding for each shape of command that gets other answers, the traffic's costs, the gaps,
/// and a line of the verdict.
void compare_workload(Traffic& traffic, const WorkloadSetting& setting, Upgrade& upgrade,
                      Progress& progress);

/// From the differences of a pass to findings.
/// Tries a few of each group again, and records those that chance does not explain. Says whether
/// there is any. Throws CheckError.
bool record_differences(const Pass& pass, Traffic& traffic, const WorkloadSetting& setting,
                        Upgrade& upgrade, Progress& progress);

/// From the files of --workload to traffic.
/// Captures and append-only files run in the order given; a .lua file gives a script's body.
/// Throws InputError.
std::unique_ptr<Traffic> read_traffic(std::span<const std::string> files, Progress& progress);

}  // namespace hllcheck::conformance
