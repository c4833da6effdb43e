// What a target can be held to. A server promises all that Redis does; a library only what it
// claims.
#pragma once

#include "harness/judge/judge.hpp"

namespace hllcheck {

/// Drops the differences that a target with these features never ruled out.
void keep_broken_promises(std::vector<Difference>& differences, const Features& features,
                          const Plan& plan, const Forecast& forecast);

}  // namespace hllcheck
