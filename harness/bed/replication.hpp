// Replicas and clusters.
#pragma once

#include "harness/bed/bed.hpp"

namespace hllcheck {

struct ReplicaPair {
  Client& primary;
  Client& replica;
};

/// Starts both servers, which do not know each other yet.
ReplicaPair start_pair(Bed& bed, const HostSource& primary, const HostSource& replica);

/// Makes the replica follow. Throws CheckError if it never reaches the primary, and Mismatch if it
/// does and then fails. In a cluster, the two must have met.
void link_up(const Bed& bed, ReplicaPair pair);

/// Returns once the replica has seen all that the primary has done, for which it writes a key that
/// starts with `key_prefix`. Throws Mismatch.
void catch_up(const Bed& bed, ReplicaPair pair, const std::string& key_prefix = "");

/// Gives the first node every slot, and returns once all know of each other and serve keys. That
/// takes the first two seconds of a node's life.
void form_cluster(const Bed& bed, const std::vector<Client*>& nodes);

}  // namespace hllcheck
