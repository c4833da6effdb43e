// The safety rule: what a server that hllcheck did not start may be sent.
#pragma once

#include "harness/target/target.hpp"

namespace hllcheck {

/// Nothing if the plan holds only well-formed values, keys of the right type, and commands that
/// touch nothing but those keys. The oracle decides, so a shrunk case is held to it as well.
std::optional<Obstacle> breach_of_safety(const Plan& plan, std::uint64_t sparse_limit);

}  // namespace hllcheck
