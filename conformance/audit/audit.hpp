// What changes for HyperLogLogs between two targets.
#pragma once

#include "conformance/audit/lineup.hpp"
#include "conformance/audit/workload/traffic.hpp"
#include "harness/case/baseline.hpp"

namespace hllcheck {

struct Audit {
  /// One for each candidate.
  std::vector<Move> moves;
  /// The place of the one to take, whose report is the audit's.
  std::size_t best = 0;
  Configuration configuration;
  std::vector<StandInUse> stand_ins;

  [[nodiscard]] const Report& report() const { return moves[best].report; }
};

/// `targets` holds today's version, then the candidates. `traffic` may be null.
Audit audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
            Traffic* traffic, const Baseline& baseline, Progress& progress);

}  // namespace hllcheck
