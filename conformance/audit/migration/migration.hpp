// Finds out whether data can be migrated to a new version and back, by trying each method.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"
#include "harness/fixture/fixture.hpp"

namespace hllcheck::conformance {

/// A case, as commands with keys of their own, so that many can run on one server.
struct MigrationSample {
  Case source;
  std::vector<hll::Command> commands;
  std::vector<std::string> keys;
};
using MigrationSamples = std::vector<MigrationSample>;

/// Random commands on valid data that both targets can run.
MigrationSamples valid_samples(std::uint64_t seed, const Target& first, const Target& second);

/// Malformed values under every command, except those that may corrupt a server of either profile.
MigrationSamples malformed_samples(const hll::Profile& first, const hll::Profile& second);

/// What replication does with malformed values.
struct Divergence {
  /// The smallest case that the primary accepts, and after which the replica has a different value.
  std::optional<Case> shown_by;
  std::string on_primary;
  std::string on_replica;
  /// They also diverge after commands that the primary refuses.
  bool after_errors = false;
};

/// One attempt to migrate the samples from one version to the other.
struct Transfer {
  const Subject& source;
  const Subject& destination;
  std::span<const MigrationSample> samples;
  Fixture& fixture;
  Divergence& divergence;
};

struct MigrationMethod {
  const char* id;
  const char* title;
  /// Throws Mismatch, or CheckError.
  void (*run)(const Transfer&);
  bool replicates = false;
};

std::span<const MigrationMethod> migration_methods();

struct MigrationOutcome : Outcome {
  bool blames_new = false;
  Divergence divergence;
  /// If it failed: a setting of the destination with which it then worked.
  std::string fixed_by;
};

/// Tries each method forwards and then backwards.
std::vector<MigrationOutcome> try_migrations(const CaseRunner& runner, const RunContext& context);

/// A method that fails forwards is a finding, and so is a crash of the new version. Any other
/// failure backwards is a warning. It also adds the table, and two lines of the verdict.
void report_migrations(std::span<const MigrationOutcome> outcomes, Upgrade& upgrade);

Json migration_json(std::span<const Migration> migrations);

}  // namespace hllcheck::conformance
