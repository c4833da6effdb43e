// From what the user wrote to a source.
#pragma once

#include "conformance/data/backup/manifest.hpp"
#include "conformance/data/source/loader.hpp"
#include "conformance/data/source/totals.hpp"

namespace hllcheck::conformance {

/// The sources of one scan, or of one side of a comparison.
class SourceList {
 public:
  SourceList(SourceOptions options, Progress& progress)
      : options_(std::move(options)), progress_(progress) {}

  /// `name` is an address, a file, a folder, or - for standard input. A Sentinel gives a source for
  /// each primary that it watches. Throws InputError, and CheckError for a server out of reach.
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

/// Leaves out each server whose keys another source has too, and says so in `reading`.
void drop_repeats(std::vector<DataSource>& sources, Reading& reading);

/// `options.name`, for a command that reads it only after long work. A plain file is first read
/// once, so that a bad one is refused now.
DataSource open_source(const SourceOptions& options, Progress& progress);

/// Throws InputError if the names of one run do not go together, or with the options.
void check_source_names(std::span<const std::string> names, const SourceOptions& options);

}  // namespace hllcheck::conformance
