// What changes for HyperLogLogs between two targets.
#pragma once

#include "harness/report/page.hpp"
#include "harness/report/report.hpp"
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
};

/// `targets` holds FROM, then TO.
Report audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
             Progress& progress);

void print_audit(Page& page, const Report& report);

}  // namespace hllcheck
