// A scratch server loads a copy of each backup, and is then read as any server is.
#pragma once

#include "conformance/data/backup/backup.hpp"
#include "conformance/data/source/source.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::conformance {

struct LoadedScan {
  const KeySelection& selection;
  const ValueVisitor& visitor;
  Reading& reading;
  Progress& progress;
};

class Loader {
 public:
  /// Installs the server if need be. Throws InputError and CheckError.
  Loader(SourceOptions options, Progress& progress);

  /// Throws BadBackup if the server says that the file is bad, and Untestable if it cannot load it.
  void read(const Backup& backup, const LoadedScan& scan);

 private:
  std::unique_ptr<Host> load(const Backup& backup);

  SourceOptions options_;
  std::unique_ptr<Target> target_;
};

/// For a log that hllcheck cannot follow, when no server was named. False, with a note, if none can
/// load it.
bool read_with_usual_server(const Backup& backup, SourceOptions options, const LoadedScan& scan);

}  // namespace hllcheck::conformance
