// A tree's PF commands, with just enough of a server around them. A process has one.
#pragma once

#include <optional>

#include "hll/reply.hpp"

namespace hllcheck::tree_server {

/// Adds each reply that the command gives. If one of the tree's assertions fails, it returns its
/// words.
std::optional<std::string> run(const hll::Command& command, std::vector<hll::Reply>& replies);

/// Removes every key, and restores the settings.
void reset();

}  // namespace hllcheck::tree_server
