// From the files of --workload to traffic.
#pragma once

#include "conformance/audit/workload/traffic.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

/// Captures and append-only files run in the order given; a .lua file gives a script's body.
/// Throws InputError.
std::unique_ptr<Traffic> read_traffic(std::span<const std::string> files, Progress& progress);

}  // namespace hllcheck
