// The servers of an audit: under the user's configuration, and with a stand-in for each that runs.
#pragma once

#include "conformance/audit/config/configuration.hpp"
#include "conformance/audit/options.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"
#include "harness/net/address.hpp"
#include "harness/system/run_context.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::conformance {

// A scratch server that takes all that the safety rule withholds from a running one.

struct StandIn {
  /// Null if there is none.
  std::unique_ptr<Target> target;
  /// Its build id is that of the running server. Another build may differ by a backported fix.
  bool is_same_build = false;
  std::string why_none;
};

/// The target that the user `named`, if any. Else the same build, among `others` or on PATH; else
/// the same version, from conda-forge or on PATH. No path that the server tells is ever run.
StandIn find_stand_in(const Target& running, std::span<const std::unique_ptr<Target>> others,
                      const std::string& named, const Access& access, const RunContext& context);

struct StandInUse {
  /// Among the subjects.
  std::size_t place = 0;
  std::string name;
  /// The name of the running server.
  std::string stands_for;
  bool is_same_build = false;
};

struct Lineup {
  /// The old version, then the new versions; a stand-in takes the place of its server.
  CaseRunner runner;
  /// If there are stand-ins: the same, with the running servers themselves.
  std::optional<CaseRunner> as_named;
  std::vector<StandInUse> stand_ins;
  Configuration configuration;
  /// A new version hangs on the plainest case.
  bool hangs_at_once = false;
  /// Of the estimates, by subject.
  std::vector<Curve> errors;

  /// Empty if those of the old version and this new version can be compared.
  [[nodiscard]] std::string why_costs_mean_nothing(std::size_t new_version) const;
};

/// Throws CheckError if the old version cannot be tested. What else cannot be done goes to
/// `results`.
Lineup line_up(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
               Results& results);

Version version_of(const Subject& subject);

/// What the audit covers, and which of its results come from a stand-in.
std::string scope_text(const Lineup& lineup, bool has_tried_keys, bool has_data, bool has_traffic);

}  // namespace hllcheck::conformance
