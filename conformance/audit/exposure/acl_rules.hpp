// What a user's ACL rules grant, as far as that can be read without a server.
#pragma once

#include "conformance/audit/config/directives.hpp"

namespace hllcheck::conformance {

/// The root rules of a user, or one of its selectors. A command needs only one that allows it.
struct Grant {
  /// Those that allow or deny commands, in order.
  std::vector<std::string> command_rules;
  bool has_every_key = false;
  /// As it was written, without its brackets; empty for the root.
  std::string selector;
};

struct Grants {
  /// The root's first.
  std::vector<Grant> all{1};
  /// False if a rule is of no known form. It may then allow anything.
  bool are_understood = true;
};

Grants grants_of(const AclUser& user);

/// The arguments of ACL SETUSER that add these rules to the root and to every selector.
std::vector<std::string> added_everywhere(const AclUser& user, std::span<const std::string> rules);

/// The same as a command, for redis-cli.
std::string setuser_text(const AclUser& user, std::span<const std::string> rules);

}  // namespace hllcheck::conformance
