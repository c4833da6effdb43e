// From what the user wrote to a target.
#pragma once

#include "harness/net/address.hpp"
#include "harness/system/progress.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

/// Each range of versions, such as redis@6.2..8.8, gives way to the newest release of each line in
/// it.
std::vector<std::string> with_ranges_expanded(std::span<const std::string> written);

/// Installs and starts what each name stands for. Throws InputError for a name that stands for
/// nothing, and CheckError for a target that cannot be installed or started.
std::vector<std::unique_ptr<Target>> open_targets(std::span<const std::string> written,
                                                  Progress& progress, const Access& access = {});

}  // namespace hllcheck
