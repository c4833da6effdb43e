// Sets up what a circumstance needs of the case's own clients, and of others.
#pragma once

#include "harness/target/arrangement.hpp"

namespace hllcheck {

/// Throws Unsupported if the server lacks it, and CheckError.
void arrange_clients(Arrangement& it, Circumstance circumstance);

/// A new client that is blocked on these keys for as long as it lives, and takes nothing from them.
std::unique_ptr<Connection> blocked_on(const Arrangement& it, std::span<const std::string> keys);

}  // namespace hllcheck
