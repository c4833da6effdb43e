// Runs a plan in the circumstances of an arrangement.
#pragma once

#include "harness/target/arrangement.hpp"

namespace hllcheck {

/// As Target::run(). The replies are those that the plan's own commands got, however they were
/// sent. After a failure the arrangement is of no more use.
Transcript run_arranged(Arrangement& arrangement, const TargetFacts& facts, const Plan& plan,
                        std::size_t count, const SendOptions& sending);

}  // namespace hllcheck
