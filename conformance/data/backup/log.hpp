// The commands of an append-only file as a stream, for a reader that runs them itself.
#pragma once

#include "conformance/data/backup/input.hpp"
#include "conformance/data/value/reading.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

struct LogVisitor {
  /// Called at the start of each backup and each increment, where database 0 is selected again.
  std::function<void()> on_start;
  /// Gets each HyperLogLog of an RDB base, whole.
  std::function<void(const StoredValue&)> on_value;
  /// The command's name is in capitals. SELECT, MULTI and EXEC are passed on too.
  std::function<void(hll::Command&)> on_command;
};

/// `path` is a file, a manifest, a folder or an archive. A cut tail is a gap in `reading`. Throws
/// InputError if there is no backup, or if the only one is bad.
void read_log(const std::string& path, const LogVisitor& visitor, Reading& reading);
void read_log(Input& input, const LogVisitor& visitor, Reading& reading);

}  // namespace hllcheck::conformance
