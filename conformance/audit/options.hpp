// What the user asks of an audit.
#pragma once

#include "conformance/audit/config/config_file.hpp"
#include "conformance/data/source/open_source.hpp"
#include "conformance/data/value/findings.hpp"
#include "harness/triage/advisories.hpp"

namespace hllcheck::conformance {

struct AuditOptions : RunContext {
  /// The fixed sweep of the format's edges comes first.
  bool sweeps = true;
  std::size_t random_cases = 6000;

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
  /// The target that stands in for the old server, if that is running and this has a name.
  std::string stand_in;
  /// The cases of the user's traffic keep its keys, elements and values.
  bool shows_values = false;
};

}  // namespace hllcheck::conformance
