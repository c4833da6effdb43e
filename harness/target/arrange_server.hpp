// Sets up what a circumstance needs of the server: its peers, its users and what it is busy with.
#pragma once

#include <functional>

#include "harness/target/arrangement.hpp"

namespace hllcheck {

/// Starts a server that others can reach.
using PeerMaker = std::function<std::unique_ptr<Server>()>;

/// Throws Unsupported if the server lacks it, and CheckError if it does not come about.
void arrange_server(Arrangement& it, Circumstance circumstance, const PeerMaker& new_peer);

}  // namespace hllcheck
