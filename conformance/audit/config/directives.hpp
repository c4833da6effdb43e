// What becomes of each of the user's directives on a scratch server.
#pragma once

#include <set>
#include <span>

#include "conformance/audit/config/config_file.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

enum class Handling {
  /// Every server gets it.
  kept,
  /// It limits clients, and would limit hllcheck's checks too. So it only decides who can reach a
  /// bug.
  kept_for_reach,
  /// It reaches out to a file, an address or a peer, or it is a secret.
  dropped
};

Handling handling_of(const Directive& directive);

/// Its name, and its value unless that may be a secret or a place.
std::string directive_text(const Directive& directive);

/// As flags of redis-server, with no password and no secret name of a command.
std::vector<std::string> flags_of(std::span<const Directive> directives);

struct AclUser {
  std::string name;
  /// As ACL SETUSER takes them, without any password.
  std::vector<std::string> rules;
};

/// Who may do what under a configuration.
struct Clients {
  /// Those that are on.
  std::vector<AclUser> users;
  /// Commands that were renamed to nothing, in upper case.
  std::set<std::string> removed_commands;
  /// False for a running server that does not list its users.
  bool are_known = true;
  /// A module or a primary may store a value, whatever the users may run.
  bool values_come_otherwise = false;
  /// The limits on what they may send let in an element of 2 GiB.
  bool may_send_huge_element = false;
};

/// The reply to ACL LIST, without any password.
std::vector<Directive> users_listed(const hll::Reply& list);

Clients clients_under(std::span<const Directive> directives);

}  // namespace hllcheck::conformance
