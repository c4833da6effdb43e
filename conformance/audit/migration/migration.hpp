// Whether data gets to a new version and back, found by really moving it.
#pragma once

#include "conformance/audit/migration/transfer.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

struct MigrationOutcome : Outcome {
  bool blames_new = false;
  Divergence divergence;
  /// If it failed: a setting of the destination with which it then worked.
  std::string fixed_by;
};

/// Each way: forwards, then backwards.
std::vector<MigrationOutcome> try_migrations(const CaseRunner& runner, std::size_t to,
                                             std::uint64_t seed);

/// A way that fails forwards is a finding, and so is a crash of the new version. Any other way that
/// fails backwards is a warning. It also adds the table, and two lines of the verdict.
void report_migrations(std::span<const MigrationOutcome> outcomes,
                       std::span<const Subject> subjects, Upgrade& upgrade);

Json migration_json(std::span<const Migration> migrations);

}  // namespace hllcheck::conformance
