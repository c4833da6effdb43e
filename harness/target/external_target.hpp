// A server that is already running, and may be someone's production.
#pragma once

#include "harness/net/address.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

/// Its keys lie under one random prefix and are removed after each plan. Unless it is `unsafe`,
/// they also get an expiry, and only what the safety rule allows is sent. Throws CheckError.
std::unique_ptr<Target> make_external_target(const Address& address, bool unsafe);

}  // namespace hllcheck
