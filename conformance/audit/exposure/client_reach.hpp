// Whether the user's clients, all together, can get to a bug, and which rules would stop them.
#pragma once

#include "conformance/audit/exposure/acl_trial.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck::conformance {

struct Reach {
  Needs needs;
  /// A clause that names the users who get there; empty if that says nothing.
  std::string users;
  std::vector<Remedy> remedies;
};

/// On one version. What it cannot understand or try, it takes to be within reach.
class ClientReach {
 public:
  ClientReach(const Target& target, const Clients& clients, Duration timeout);

  /// `needs` holds the commands of the trigger. It `stores` if it takes a value that PF commands
  /// cannot make.
  [[nodiscard]] Reach of_crash(const Case& trigger, Needs needs, bool stores) const;
  /// For a command that does not keep to key patterns.
  [[nodiscard]] Reach of_way_past_acl(const std::string& command) const;

 private:
  /// Rules for some users, as commands, and whether they were seen to leave nobody the right.
  struct Denial {
    std::string commands;
    bool works = false;
    bool locks_rules = false;
  };
  using Picks = std::function<bool(const Right&)>;

  [[nodiscard]] std::vector<Rights> those_who_may(Ability ability) const;
  /// Takes from `users` the rights that `picks`, and any by which they could get those back.
  [[nodiscard]] Denial denial(std::vector<Rights> users, const Picks& picks, const Case& trigger,
                              bool values_are_stored) const;
  [[nodiscard]] Remedy removing_pf_commands(const Case& trigger) const;
  [[nodiscard]] std::vector<Remedy> stopgaps(const Case& trigger, bool stores) const;

  const Target& target_;
  const Clients& clients_;
  Duration timeout_;
  bool has_acls_ = false;
  /// Nothing if they are not known.
  std::optional<std::vector<Rights>> rights_;
};

}  // namespace hllcheck::conformance
