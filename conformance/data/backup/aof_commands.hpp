// The commands in an append-only file.
#pragma once

#include "conformance/data/backup/input.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

/// Whether the bytes start with a command, or with a timestamp annotation.
bool starts_as_commands(std::string_view start);

/// Reads the next command, with its name in capitals. False at the end. Throws BadBackup.
/// A timestamp before it goes to `time`.
bool read_command(Input& input, hll::Command& command, std::optional<std::int64_t>* time = nullptr);

}  // namespace hllcheck::conformance
