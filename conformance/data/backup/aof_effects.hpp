// What each logged command does to string keys. With no server in between, neither a module's data
// nor a key's expiry stands in the way.
#pragma once

#include "conformance/data/backup/string_keys.hpp"
#include "hll/reply.hpp"

namespace hllcheck {

/// Whether a command, named in capitals, is known to leave all strings alone.
bool spares_strings(std::string_view name);

/// False if its effect is not known, as for a script. A server logs only what has succeeded, so
/// most conditions need no check.
bool apply_command(StringKeys& keys, const hll::Command& command);

}  // namespace hllcheck
