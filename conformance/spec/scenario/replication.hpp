// A primary and its replica, for scenarios.
#pragma once

#include "conformance/spec/scenario/scenario.hpp"

namespace hllcheck {

struct ReplicaPair {
  Client& primary;
  Client& replica;
};

/// Starts both servers, which do not know each other yet.
ReplicaPair start_pair(Scenario& scenario, const Target& primary, const Target& replica);

/// Makes the replica follow. Throws CheckError if it never reaches the primary, and Mismatch if it
/// does and then fails.
void link_up(const Scenario& scenario, ReplicaPair pair);

/// Returns once the replica has seen all that the primary has done. Throws Mismatch.
void catch_up(const Scenario& scenario, ReplicaPair pair);

}  // namespace hllcheck
