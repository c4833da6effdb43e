// Whether a target has a published fault, decided by what it does with the real triggers.
#pragma once

#include "harness/report/report.hpp"
#include "harness/run/bench.hpp"

namespace hllcheck {

/// The triggers kill a server that is affected.
std::vector<Advisory> check_advisories(Bench& bench, std::size_t subject);

/// Every advisory, as unknown.
std::vector<Advisory> unchecked_advisories(const std::string& why);

}  // namespace hllcheck
