// What changes for HyperLogLogs between two targets.
#pragma once

#include "conformance/scan/key_findings.hpp"
#include "conformance/scan/source.hpp"
#include "harness/case/baseline.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"
#include "harness/report/report.hpp"
#include "harness/run/advisories.hpp"
#include "harness/run/bench.hpp"
#include "harness/system/progress.hpp"

namespace hllcheck {

struct AuditOptions {
  std::uint64_t seed = 1;
  /// On top of the sweep, which always runs.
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

/// `targets` holds FROM, then TO.
Report audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
             const Baseline& baseline, Progress& progress);

Json audit_json(const Report& report);
void print_audit(Page& page, const Report& report);

}  // namespace hllcheck
