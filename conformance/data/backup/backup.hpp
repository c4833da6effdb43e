// Finds the backups in a file, an archive, a folder or standard input, and reads the keys of each.
#pragma once

#include "conformance/data/backup/input.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

/// The data of one server: its RDB file, or its append-only file.
struct Backup {
  struct Increment {
    fs::path path;
    std::string name;
  };

  /// The name that findings show.
  std::string name;
  /// An RDB file, a log of commands, or an RDB preamble followed by commands.
  Input& start;
  /// The incremental files of a multi-part append-only file.
  std::vector<Increment> increments;
  /// Its name or its end suggests that there are commands in `start`.
  bool may_be_log = false;
  /// Where `start` can be read again, if it is a plain file.
  fs::path file;
  /// It came in Valkey's envelope, which has a checksum in place of the RDB file's.
  bool has_outer_checksum = false;
};

/// Asks a server to load the backup, and returns whether one has read it.
using ServerFallback = std::function<bool()>;

/// `fall_back` may be called, before any value is visited, for a log that only a server can replay.
/// Throws BadBackup for a file that is truncated or damaged, and InputError at a limit.
void read_backup(const Backup& backup, const KeySelection& selection, const ValueVisitor& visitor,
                 Reading& reading, const ServerFallback& fall_back = {});

using BackupHandler = std::function<void(const Backup&)>;

/// Gets each file or member first, with its own name. If it reads the file, it returns true.
using OtherReader = std::function<bool(Input&, const fs::path& name)>;

/// `path` is "-" for standard input. One bad file among several is a gap. Throws InputError if
/// there is no backup, if the only one is bad, and at a limit. If `read_other` is set, any text
/// file may be meant for that reader, so every unreadable file is a gap, whatever its name.
void find_backups(const std::string& path, const BackupHandler& handle, Reading& reading,
                  const FileInput::Observer& observer, const OtherReader& read_other = {});

/// The same, in a stream that has no files beside it.
void find_backups(Input& input, const BackupHandler& handle, Reading& reading);

}  // namespace hllcheck::conformance
