// The commands in an append-only file.
#pragma once

#include "conformance/data/backup/input.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

/// Whether these bytes start as a command, or as a time stamp between commands, does.
bool starts_as_commands(std::string_view start);

/// Reads the next command, with its name in capitals. False at the end. Throws BadBackup.
bool read_command(Input& input, hll::Command& command);

}  // namespace hllcheck::conformance
