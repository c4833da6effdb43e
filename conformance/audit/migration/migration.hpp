// Whether data gets to a candidate and back, found by really moving it.
#pragma once

#include "conformance/audit/migration/transfer.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

struct MigrationOutcome : Outcome {
  bool blames_candidate = false;
  Divergence divergence;
  /// If it failed: a setting of the destination with which it then worked.
  std::string mended_by;
};

/// Each way: forwards, then backwards.
std::vector<MigrationOutcome> try_migrations(const CaseRunner& runner, std::size_t to,
                                             std::uint64_t seed);

/// A way that fails forwards is a finding, and so is a crash of the candidate. Any other way that
/// fails backwards is a warning. It also adds the table, and two lines of the verdict.
void report_migrations(std::span<const MigrationOutcome> outcomes,
                       std::span<const Subject> subjects, Move& move);

Json migration_json(std::span<const Migration> migrations);

}  // namespace hllcheck::conformance
