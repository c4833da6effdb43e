// Finds what changes for HyperLogLogs in an upgrade, and advises on it.
#pragma once

#include "conformance/audit/targets.hpp"
#include "conformance/audit/workload/traffic.hpp"

namespace hllcheck::conformance {

struct Audit {
  /// One for each new version. Each is what an audit of that version alone gives.
  std::vector<Upgrade> upgrades;
  /// The index of the upgrade with the best advice.
  std::size_t best = 0;
  /// That upgrade's report, with every target and the table of candidates.
  Report report;
  Configuration configuration;
  std::vector<StandInUse> stand_ins;
};

/// `targets` holds the old version, then the new versions. `traffic` may be null.
Audit audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
            Traffic* traffic, const Baseline& baseline);

/// An audit as JSON, and for a terminal.
Json audit_json(const Audit& audit);
/// The decision and what to do; if `is_verbose`, the evidence too.
void print_audit(Page& page, const Report& report, bool is_verbose);

}  // namespace hllcheck::conformance
