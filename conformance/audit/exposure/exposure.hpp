// Finds by experiment what a dangerous finding needs, and which stopgaps close it.
#pragma once

#include <map>
#include <mutex>

#include "conformance/audit/exposure/client_reach.hpp"
#include "harness/case/circumstance.hpp"
#include "harness/run/case_runner.hpp"
#include "harness/target/target.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck::conformance {

class ExposureMeter {
 public:
  ExposureMeter(CaseRunner runner, std::size_t subject, const Clients& clients);

  /// Gives a finding that the subject has its needs, its stopgaps and the severity that follows.
  /// Threads take turns.
  void measure(Finding& finding);

 private:
  struct Measured {
    Reach reach;
    /// If the experiments say more than the finding's own.
    std::string title;
  };

  const ClientReach& client_reach();
  Reach of_crash(const Finding& finding);
  Measured of_way_past_acl(const Finding& finding);

  std::mutex turn_;
  CaseRunner runner_;
  std::size_t subject_;
  const Clients& clients_;
  std::optional<ClientReach> client_reach_;
  /// By id and case, since the old version is part of every upgrade.
  std::map<std::string, Measured> measured_;
};

/// The commands and settings that stand behind a case's circumstances.
/// It leaves the reach alone: a server may come to be in any circumstance.
void add_needs_of(Circumstances circumstances, Needs& needs);

// Under which values of hll-sparse-max-bytes a crash occurs.

bool sets_sparse_limit(const Case& source);
/// With each step that sets the limit setting this one.
Case with_sparse_limit(Case source, std::uint64_t limit);

/// With PFADD in place of each SET; nothing if it takes a damaged value, or another command.
std::optional<Case> rebuilt_with_pfadd(Case source);

struct LimitRange {
  /// Those of the limits that were tried under which it occurs.
  std::vector<std::uint64_t> limits;
  /// It occurs under the target's own limit.
  bool holds_own = false;
  /// A case of PF commands alone that kills the server under one of them, if there is one.
  std::optional<Case> without_stored_value;

  /// "from 20 to 31"
  [[nodiscard]] std::string text() const;
};

/// Runs `trigger`, and the sweep's edits of small values, under each small limit and some larger.
LimitRange measure_limit_range(CaseRunner& runner, std::size_t subject, const Case& trigger,
                               const Signature& signature);

// What a command that does not keep to key patterns lets a user do.

struct PastAcl {
  /// For keys outside the user's patterns: it learns what one holds, changes what one holds, makes
  /// an empty one, and learns whether one has another type.
  bool reads = false;
  bool changes = false;
  bool creates = false;
  bool tells_type = false;
  /// It was let through only with one argument.
  bool needs_lone_key = true;

  /// Such as "create empty keys"; empty if nothing was seen.
  [[nodiscard]] std::string text() const;
};

/// Tries a foreign key in each place of each form. Throws Mismatch, Untestable and CheckError.
PastAcl try_past_acl(const Target& target, const std::string& command, Duration timeout);

}  // namespace hllcheck::conformance
