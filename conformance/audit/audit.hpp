// What changes for HyperLogLogs between two targets.
#pragma once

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
  /// The user's own values, if it has a name.
  SourceOptions data;
  std::size_t most_keys = kDefaultKeysListed;
};

/// `targets` holds today's version, then the candidates. There is a move for each candidate.
std::vector<Move> audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
                        const Baseline& baseline, Progress& progress);

}  // namespace hllcheck
