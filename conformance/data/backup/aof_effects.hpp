// What each logged command does to keys. With no server in between, neither a module's data nor a
// key's expiry stands in the way. Only the commands and options that servers are seen to log are
// followed: cli/tests/test_logs.py draws them from each server's own table.
#pragma once

#include <span>

#include "conformance/data/backup/held_keys.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

/// The words of a command, named in capitals, that may name a key which it reads or changes.
/// Nothing if it may change any key.
std::optional<std::span<const std::string>> keys_named_in(const hll::Command& command);

/// False if its effect is not known, as for a script or an unknown option. A server logs only what
/// has succeeded, so most conditions need no check.
bool apply_command(HeldKeys& keys, const hll::Command& command);

}  // namespace hllcheck::conformance
