// Time, memory and replicated bytes of the usual operations, on both sides of an upgrade.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

/// For targets that hllcheck starts. Throws CheckError.
void compare_usual_costs(const Target& from, const Target& to, Duration timeout, Upgrade& upgrade);

}  // namespace hllcheck::conformance
