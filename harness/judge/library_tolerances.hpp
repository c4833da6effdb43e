// What a target can be held to. A server promises all that Redis does; a library only what it
// claims.
#pragma once

#include "harness/judge/judge.hpp"

namespace hllcheck::harness {

/// Drops the differences that a target with these features never ruled out.
void drop_tolerated(std::vector<Difference>& differences, const Features& features,
                    const Plan& plan, const CasePrediction& prediction);

}  // namespace hllcheck::harness
