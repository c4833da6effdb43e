// A primary and its replica, for scenarios.
#pragma once

#include "conformance/scenario/stage.hpp"

namespace hllcheck {

struct ReplicaPair {
  Client& primary;
  Client& replica;
};

/// Starts both servers, which do not know each other yet.
ReplicaPair start_pair(Stage& stage, const Target& primary, const Target& replica);

/// Makes the replica follow. Throws Untestable if it never reaches the primary, and Mismatch if it
/// does and then fails.
void link_up(const Stage& stage, ReplicaPair pair);

/// Returns once the replica has seen all that the primary has done. Throws Mismatch.
void catch_up(const Stage& stage, ReplicaPair pair);

/// The line of a server's log that says why it could not load data; else its last line.
std::string complaint_in(std::string_view log);

}  // namespace hllcheck
