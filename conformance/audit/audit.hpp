// What changes for HyperLogLogs between two targets.
#pragma once

#include "conformance/audit/config/configuration.hpp"
#include "conformance/audit/move.hpp"
#include "conformance/data/source/open_source.hpp"
#include "conformance/data/value/findings.hpp"
#include "harness/case/baseline.hpp"
#include "harness/run/case_runner.hpp"
#include "harness/system/progress.hpp"
#include "harness/triage/advisories.hpp"

namespace hllcheck {

struct AuditOptions {
  std::uint64_t seed = 1;
  /// The fixed sweep of the format's edges comes first.
  bool sweeps = true;
  std::size_t random_cases = 6000;
  std::size_t jobs = 1;
  Duration timeout = kDefaultTimeout;
  /// The least severity that gives status 1; without one, none does.
  std::optional<Severity> fail_on = Severity::low;
  /// It stops at the first case in which the two differ.
  bool fails_fast = false;
  AdvisoryOptions advisories;
  /// The user's redis.conf, if it has a name, and what it holds.
  std::string config_file;
  std::vector<Directive> config;
  /// The user's own values, if it has a name.
  SourceOptions data;
  std::size_t most_keys = kDefaultKeysListed;
};

struct Audit {
  /// One for each candidate.
  std::vector<Move> moves;
  /// The place of the one to take, whose report is the audit's.
  std::size_t best = 0;
  Configuration configuration;

  [[nodiscard]] const Report& report() const { return moves[best].report; }
};

/// `targets` holds today's version, then the candidates.
Audit audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
            const Baseline& baseline, Progress& progress);

}  // namespace hllcheck
