// Makes a command of the user's harmless. It may bring someone's production configuration along.
#pragma once

#include "harness/net/address.hpp"
#include "harness/target/recipes.hpp"

namespace hllcheck {

/// Puts the command in the sandbox, and tries it. If it would reach outside, flags are added that
/// override each file, address and peer, and that let hllcheck in. Throws CheckError if those do
/// not help, or if there is no sandbox for a command that needs one. Under --unsafe, the command
/// runs as it is.
Recipe made_harmless(const Recipe& recipe, const std::string& name, const Access& access);

}  // namespace hllcheck
