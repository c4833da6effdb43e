// Finds by experiment what it takes to trigger a dangerous bug, and which workarounds prevent it.
#pragma once

#include "conformance/audit/exposure/acl.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

/// Gives each dangerous finding its needs, its workarounds and the severity that follows. It uses
/// the version that has the bug, or the new version if both have it. `clients` is by subject.
void measure_exposure(const CaseRunner& runner, std::span<const Clients> clients,
                      std::span<Upgrade> upgrades, const RunContext& context);

struct BugExposure {
  Needs needs;
  /// A clause that names the users who can trigger the bug; empty if there is nothing to say.
  std::string users;
  std::vector<Remedy> remedies;
  /// Replaces the finding's title, if the experiments showed more than that says.
  std::string title;
};

/// Whether the user's clients together can trigger a bug on one version, and which ACL rules would
/// stop them. Whatever it cannot understand or try counts as exposed.
class ClientExposure {
 public:
  ClientExposure(const Target& target, const Clients& clients, Duration timeout);

  /// `needs` has the commands of the trigger. `stores` says that the trigger needs a value that PF
  /// commands cannot make.
  [[nodiscard]] BugExposure of_crash(const Case& trigger, Needs needs, bool stores) const;
  /// For a command that ignores key patterns.
  [[nodiscard]] BugExposure of_acl_bypass(const std::string& command) const;

 private:
  /// ACL SETUSER commands, and whether a trial showed that they leave nobody the ability.
  struct Denial {
    std::string commands;
    bool works = false;
    bool locks_rules = false;
  };

  /// Returns false if the server lacks what the trial needs, or fails in it.
  bool try_acl(const std::function<void(AclTrial&)>& work) const;
  [[nodiscard]] std::vector<Rights> those_who_may(Ability ability) const;
  /// Takes the ability from every user, with any right by which a user could get it back.
  [[nodiscard]] Denial denial_of(Ability ability, const Case& trigger) const;
  [[nodiscard]] Remedy removing_pf_commands(const Case& trigger) const;
  [[nodiscard]] std::vector<Remedy> workarounds(const Case& trigger, bool stores) const;

  const Target& target_;
  const Clients& clients_;
  Duration timeout_;
  bool has_acls_ = false;
  std::vector<Rights> rights_;
  bool are_rights_known_ = false;
};

bool sets_sparse_limit(const Case& source);
/// Makes each step that sets hll-sparse-max-bytes set it to `limit`.
Case with_sparse_limit(Case source, std::uint64_t limit);

/// With PFADD in place of each SET; nothing if it takes a damaged value, or another command.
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
  /// For keys outside the user's patterns: it learns what one holds, changes what one holds, makes
  /// an empty one, and learns whether one has another type.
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
