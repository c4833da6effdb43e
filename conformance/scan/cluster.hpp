// Finds the primaries of the cluster that a server belongs to.
#pragma once

#include "harness/net/address.hpp"

namespace hllcheck {

struct Cluster {
  std::vector<Address> primaries;
  std::size_t unserved_slots = 0;
};

/// Nothing if it is in no cluster. It works for a user who has only read commands.
std::optional<Cluster> find_cluster(Connection& connection, const Address& entry, Duration timeout);

}  // namespace hllcheck
