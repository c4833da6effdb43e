// A server as a target: one that hllcheck starts as often as need be, or one that is running.
#pragma once

#include "harness/net/address.hpp"
#include "harness/target/recipes.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

// Each learns the server's facts first, and throws CheckError.

/// `name` is shown as it is.
std::unique_ptr<Target> make_managed_target(const std::string& name, Recipe recipe);
/// Unless it is `unsafe`, only what the safety rule allows is sent.
std::unique_ptr<Target> make_external_target(const Address& address, bool unsafe);

}  // namespace hllcheck
