// What becomes of each of the user's directives on a scratch server.
#pragma once

#include <set>
#include <span>

#include "conformance/audit/config/config_file.hpp"

namespace hllcheck {

enum class Handling {
  /// Every server gets it.
  kept,
  /// It limits clients, and would limit hllcheck's checks too. So only the servers on which a
  /// fault's reach is measured get it.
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
  /// The limits on what they may send and store.
  std::vector<std::string> flags;
};

Clients clients_under(std::span<const Directive> directives);

}  // namespace hllcheck
