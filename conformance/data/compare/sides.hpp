// The two sides of a comparison: their sources, and the check that they are not the same.
#pragma once

#include "conformance/data/compare/renames.hpp"
#include "conformance/data/compare/spool.hpp"
#include "conformance/data/source/open_source.hpp"

namespace hllcheck::conformance {

struct ComparedSide {
  /// Opens each source. Throws InputError, and CheckError for a server that is unreachable.
  ComparedSide(std::span<const std::string> names, const SourceOptions& options);

  Reading reading;
  std::vector<DataSource> sources;
  Spool spool;
  std::uint64_t values = 0;
  /// Keys that one source holds twice, with different values.
  std::uint64_t conflicts = 0;
  /// All of this side was read, so a key that was not found does not exist.
  bool is_complete = false;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool has_live_source() const;
  /// Whether it is several servers, or the backups of several. Call it after reading.
  [[nodiscard]] bool has_shards() const {
    return sources.size() > 1 || (!has_live_source() && reading.holders.size() > 1);
  }
};

/// Where one side names replicas in the cluster of the other, each side is narrowed to those nodes.
/// Throws InputError if they then share a server, and adds a gap if that cannot be determined.
void require_distinct_servers(ComparedSide& old_side, ComparedSide& new_side, Report& report);

/// Reads both sides into their spools. Throws InputError if they share a file.
void read_both(ComparedSide& old_side, ComparedSide& new_side, const Renames& renames,
               Progress& progress);

}  // namespace hllcheck::conformance
