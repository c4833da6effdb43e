// The two sides of a move: what each is made of, and that they are really two.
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
  /// The databases that hold its values.
  std::set<std::uint32_t> databases;
  std::uint64_t values = 0;
  /// Keys that one source holds twice, with different values.
  std::uint64_t conflicts = 0;
  /// A key that was not met in it is not there.
  bool is_complete = false;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool has_live_source() const;
};

/// Where one side names replicas in the cluster of the other, each side is narrowed to those nodes.
/// Throws InputError if they then share a server, and adds a gap if that cannot be told.
void require_distinct_servers(ComparedSide& old_side, ComparedSide& new_side, Report& report);

/// Into their spools. Throws InputError if they share a file.
void read_both(ComparedSide& old_side, ComparedSide& new_side, const Renames& renames,
               Progress& progress);

}  // namespace hllcheck::conformance
