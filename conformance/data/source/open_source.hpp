// Opens the sources that the user names, and has a test server load a backup where needed.
#pragma once

#include "conformance/data/backup/backup.hpp"
#include "conformance/data/backup/manifest.hpp"
#include "conformance/data/source/source.hpp"
#include "conformance/data/source/totals.hpp"
#include "conformance/data/value/findings.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::conformance {

/// Has a test server load a copy of each backup, and then reads it like any other server.
class Loader {
 public:
  /// Installs the server if need be. Throws InputError and CheckError.
  Loader(SourceOptions options, Progress& progress);

  /// Throws BadBackup if the server says that the file is bad, and Untestable if it cannot load it.
  void read(const Backup& backup, const ReadContext& scan);

 private:
  std::unique_ptr<Host> load(const Backup& backup);

  SourceOptions options_;
  std::unique_ptr<Target> target_;
};

/// Tries Redis or Valkey on a log that hllcheck cannot replay, when --with was not given. Returns
/// false if no server can load it.
bool read_with_usual_server(const Backup& backup, SourceOptions options, const ReadContext& scan);

/// The options that scan and compare share.
struct DataOptions : SourceOptions {
  /// Where to write a repair script; empty for none.
  std::string repair;
  std::size_t most_keys = kDefaultKeysListed;
};

struct DataReport {
  Report report;
  Json json;
  /// Options for compare, quoted for a shell, if the keys seem to have been renamed.
  std::string suggested_options;
  /// The second repair script of compare, if NEW has shards and lacks some keys.
  std::string script_for_missing_keys;
};

/// The sources of one scan, or of one side of a comparison.
class SourceList {
 public:
  SourceList(SourceOptions options, Progress& progress)
      : options_(std::move(options)), progress_(progress) {}

  /// `name` is an address, a file, a folder, or - for standard input. A Sentinel adds a source for
  /// each primary that it watches. Throws InputError, and CheckError for an unreachable server.
  void open(const std::string& name);
  /// The same, but a Sentinel must stand for one primary.
  void open_one(const std::string& name);

  std::vector<DataSource> sources;

 private:
  void open_backup(std::string name);

  SourceOptions options_;
  Progress& progress_;
  ManifestFinder manifests_;
  std::set<std::pair<fs::path, std::optional<std::uint32_t>>> backups_;
  std::shared_ptr<Loader> loader_;
};

/// Removes each server whose keys are already covered by a different source, and adds a note.
void drop_repeats(std::vector<DataSource>& sources, Reading& reading);

/// Opens `options.name` for a command that reads it only after long work. A plain file is read once
/// now, so that a bad one is refused early.
DataSource open_source(const SourceOptions& options, Progress& progress);

/// Throws InputError if the names of one run conflict with each other or with the options.
void check_source_names(std::span<const std::string> names, const SourceOptions& options);

}  // namespace hllcheck::conformance
