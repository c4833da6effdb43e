// The options of an audit, and its targets: configured as the user's are, and with a stand-in for
// each running server.
#pragma once

#include "conformance/audit/config/configuration.hpp"
#include "conformance/data/source/open_source.hpp"
#include "conformance/data/value/findings.hpp"

namespace hllcheck::conformance {

struct AuditOptions : RunContext {
  /// The fixed edge cases of the format run first.
  bool sweeps = true;
  std::size_t random_cases = 6000;

  /// The lowest severity that gives status 1. If it is not set, no finding does.
  std::optional<Severity> fail_on = Severity::low;
  /// It stops at the first case in which the two differ.
  bool fails_fast = false;
  AdvisoryOptions advisories;
  /// The path of the user's redis.conf, if any, and its directives.
  std::string config_file;
  std::vector<Directive> config;
  /// The source of the user's own values; unused if its name is empty.
  SourceOptions data;
  std::size_t most_keys = kDefaultKeysListed;
  /// If not empty, the target that stands in for a running old version.
  std::string stand_in;
  /// The cases of the user's traffic keep its keys, elements and values.
  bool shows_values = false;
};

/// A stand-in is a scratch server that gets all that the safety rule withholds from a running one.
struct StandInUse {
  /// Its index among the subjects.
  std::size_t index = 0;
  std::string name;
  /// The name of the running server.
  std::string stands_for;
  /// It has the build id of the running server. Another build may differ by a backported fix.
  bool is_same_build = false;

  bool operator==(const StandInUse&) const = default;
};

/// Replaces each running server with a stand-in, and returns those servers by their indexes. A
/// running server for which there is no stand-in stays, and leaves a gap in `results`.
std::vector<std::unique_ptr<Target>> swap_in_stand_ins(
    std::vector<std::unique_ptr<Target>>& targets, const AuditOptions& options,
    std::vector<StandInUse>& uses, Results& results);

struct AuditTargets {
  /// The old version, then the new one. A stand-in takes the place of its server.
  CaseRunner runner;
  /// If there are stand-ins: the same subjects, but with the running servers themselves.
  std::optional<CaseRunner> as_named;
  std::vector<StandInUse> stand_ins;
  Configuration configuration;
  /// The new version hangs on the simplest case.
  bool hangs_at_once = false;
  /// The errors of the counts, by subject.
  std::vector<Curve> errors;

  /// Empty if the costs of the two versions can be compared.
  [[nodiscard]] std::string why_no_costs() const;
};

/// What sentences call each target: its version, with more detail where two are the same.
std::vector<std::string> roles_of(std::span<const std::unique_ptr<Target>> targets);

/// Throws CheckError if the old version cannot be tested. Other problems go to `results`.
AuditTargets prepare_targets(std::vector<std::unique_ptr<Target>> targets,
                             const AuditOptions& options, Results& results);

}  // namespace hllcheck::conformance
