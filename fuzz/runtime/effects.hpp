// Looks at what the server in this process propagates and signals, besides its replies.
#pragma once

#include "harness/case/plan.hpp"

namespace hllcheck {

/// Runs a plan again. Gives the first command that changes its key but would not reach a replica,
/// or that a WATCH of that key takes the wrong way. A campaign then tries that with a real replica
/// and other clients.
std::optional<hll::Command> command_with_wrong_effects(const Plan& plan);

}  // namespace hllcheck
