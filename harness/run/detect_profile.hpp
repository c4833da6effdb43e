// Finds the profile that is nearest to what a target does. Its version plays no part.
#pragma once

#include "harness/target/target.hpp"

namespace hllcheck {

/// Adds one element and counts it.
Case plainest_case();

/// Whether it hangs on the plainest case, and again on a fresh start. Each further case would then
/// cost a wait, and show nothing new.
bool hangs_on_the_plainest_case(Target& target, Duration timeout);

/// Throws CheckError if it refuses the plainest use: such a target agrees with any other like it.
/// With `judges_refusals`, it is let through if it calls its own value damaged, which is a finding.
/// So is a death or a hang, which is returned.
std::optional<Failure> require_pf_commands(Target& target, Duration timeout, bool judges_refusals);

std::vector<Case> profile_probes();

/// Of equally near profiles, the one that is expected, or else the newest. The probes can kill an
/// old server; one that fails decides nothing.
const hll::Profile& detect_profile(Target& target, Duration timeout,
                                   const hll::Profile* expected = nullptr);

}  // namespace hllcheck
