// Tries a fault as one of the user's own clients, on a scratch server.
#pragma once

#include "conformance/audit/config/directives.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

/// What is put in a fault's way.
struct Barrier {
  /// Added to the user's own.
  std::vector<std::string> acl_rules;
  /// For a server without ACLs.
  std::vector<std::string> removed_commands;
  /// An administrator stores the case's values, as if they had been there before.
  bool values_are_stored = false;
};

struct ClientTrial {
  const Target& target;
  const Clients& clients;
  const AclUser& user;
  Duration timeout;

  /// Whether the server has ACLs, and lets hllcheck define a user.
  [[nodiscard]] bool can_apply_acl() const;
  /// Whether the server died, or let every step through. Where SET is refused, each other way of
  /// storing bytes is tried. `commands` gets those that were used.
  bool gets_through(const Case& trigger, const Barrier& barrier,
                    std::vector<std::string>* commands = nullptr) const;
  /// Whether some form of `command` is accepted on a key that the user's patterns do not grant.
  [[nodiscard]] bool reaches_foreign_key(const std::string& command, const Barrier& barrier) const;
};

}  // namespace hllcheck
