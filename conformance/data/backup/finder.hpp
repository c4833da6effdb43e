// Finds the backups in a file, an archive, a folder or standard input.
#pragma once

#include "conformance/data/backup/backup.hpp"

namespace hllcheck::conformance {

using BackupHandler = std::function<void(const Backup&)>;

/// `path` is "-" for standard input. One bad file among several is a gap. Throws InputError if
/// there is no backup, if the only one is bad, and at a limit.
void find_backups(const std::string& path, const BackupHandler& handle, Reading& reading,
                  const FileInput::Observer& observer);

/// The same, in a stream that has no files beside it.
void find_backups(Input& input, const BackupHandler& handle, Reading& reading);

}  // namespace hllcheck::conformance
