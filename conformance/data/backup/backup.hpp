// Reads the data of one server from its RDB file or its append-only file.
#pragma once

#include "conformance/data/backup/input.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

struct Backup {
  struct Increment {
    fs::path path;
    std::string name;
  };

  /// For findings.
  std::string name;
  /// An RDB file, commands, or the first and then the second.
  Input& start;
  /// Files of more commands.
  std::vector<Increment> increments;
  /// Its name or its end suggests that there are commands in `start`.
  bool may_be_log = false;
  /// Where `start` can be read again, if it is a plain file.
  fs::path file;
};

struct BackupOptions {
  /// Only keys that match are read, unless it is empty.
  std::string pattern;
  /// It may be called, before any value is visited, for a log that only a server can follow. It
  /// says whether one has then read the backup.
  std::function<bool()> hand_over;
  /// If not every database is to be read.
  std::optional<std::uint32_t> database;
};

/// Throws BadBackup for a file that is cut or damaged, and InputError at a limit.
void read_backup(const Backup& backup, const BackupOptions& options, const ValueVisitor& visitor,
                 Reading& reading);

}  // namespace hllcheck::conformance
