// Finds the profile that is nearest to what a target does. Its version plays no part.
#pragma once

#include "harness/target/target.hpp"

namespace hllcheck {

/// Of equally near profiles, the newest. The probes can kill an old server.
const hll::Profile& detect_profile(Target& target, Duration timeout);

}  // namespace hllcheck
