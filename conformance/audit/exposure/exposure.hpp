// Finds by experiment what it takes to trigger a dangerous bug, and which workarounds prevent it.
#pragma once

#include "conformance/audit/exposure/stopgaps.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

/// Gives each dangerous finding its needs, its workarounds and the severity that follows. The needs
/// are those on the version that has the bug, or on the new version if both have it. A harmless
/// difference gets needs only if no client can reach it. `clients` is by subject, and `traffic` may
/// be null.
void measure_exposure(const CaseRunner& runner, std::span<const Clients> clients, Traffic* traffic,
                      const RunContext& context, Upgrade& upgrade);

struct BugExposure {
  Needs needs;
  /// A clause that names the users who can trigger the bug; empty if there is nothing to say.
  std::string users;
  std::vector<Remedy> remedies;
  /// Replaces the finding's title, if the experiments showed more than that says.
  std::string title;
  std::string fixed_in;
};

/// Whether the user's clients together can trigger a bug on one version. Whatever it cannot
/// understand or try counts as exposed.
class ClientExposure {
 public:
  ClientExposure(const Target& target, const Clients& clients, const RunContext& context,
                 Traffic* traffic = nullptr);

  /// `needs` has the commands of the trigger.
  BugExposure of_crash(const CrashTrigger& trigger, Needs needs);
  /// For a command that ignores key patterns.
  BugExposure of_acl_bypass(const std::string& command);
  /// The kind of user that it would take to run this PF command, or any if it is empty, and to
  /// store a damaged value for it if `stores` is set. Empty if there are such users.
  [[nodiscard]] std::string missing_user(const std::string& command, bool stores) const;

  Stopgaps& stopgaps() { return stopgaps_; }

 private:
  [[nodiscard]] std::vector<Rights> those_who_may(Ability ability) const;

  const Clients& clients_;
  Stopgaps stopgaps_;
  bool has_acls_ = false;
  std::vector<Rights> rights_;
  bool are_rights_known_ = false;
};

bool sets_sparse_limit(const Case& source);
/// Makes each step that sets hll-sparse-max-bytes set it to `limit`.
Case with_sparse_limit(Case source, std::uint64_t limit);

/// With PFADD in place of each SET; nothing if the case needs a damaged value or other commands.
std::optional<Case> rebuilt_with_pfadd(Case source);

struct LimitRange {
  /// The values of hll-sparse-max-bytes, among those tried, under which the crash occurs.
  std::vector<std::uint64_t> limits;
  /// It occurs under the target's own limit.
  bool includes_own = false;
  /// A case with only PF commands that crashes the server under one of them, if there is one.
  std::optional<Case> without_stored_value;

  /// "from 20 to 31"
  [[nodiscard]] std::string text() const;
};

/// Runs `trigger`, and the sweep's edits of small values, under each small limit and some larger.
LimitRange measure_limit_range(CaseRunner& runner, std::size_t subject, const Case& trigger,
                               const Signature& signature);

/// What a command that ignores key patterns lets a user do.
struct AclBypass {
  /// What the user can do to a key outside its patterns: read it, change it, create it empty, and
  /// find out whether it has a different type.
  bool reads = false;
  bool changes = false;
  bool creates = false;
  bool tells_type = false;
  /// The ACL check was bypassed only by calls with one argument.
  bool needs_lone_key = true;

  /// Such as "create empty keys"; empty if nothing was seen.
  [[nodiscard]] std::string text() const;
};

/// Tries a forbidden key as each argument of the command. Throws Mismatch, Untestable and
/// CheckError.
AclBypass try_acl_bypass(const Target& target, const std::string& command, Duration timeout);

}  // namespace hllcheck::conformance
