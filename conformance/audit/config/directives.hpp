// Reads a redis.conf or valkey.conf, and decides which directives a test server gets.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "harness/system/files.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

struct Directive {
  /// In lower case.
  std::string name;
  std::vector<std::string> arguments;
  /// "redis.conf, line 12"
  std::string place;
  bool is_in_acl_file = false;
};

/// The name of the directive that stands for a comment in an ACL file, which many versions refuse.
inline constexpr const char* kAclComment = "acl-comment";

/// As the server splits a line of an ACL file: at spaces only, so a quote is a plain character.
std::vector<std::string> acl_words(std::string_view line);

/// In order, with the directives of each include and the users of the ACL file after the directive
/// that names them. Throws InputError.
std::vector<Directive> read_config(const fs::path& file);

enum class Handling {
  /// Every server gets it.
  kept,
  /// It limits clients, and would limit hllcheck's checks too. So it is used only to decide who can
  /// trigger a bug.
  kept_for_exposure,
  /// It names a file, an address or a peer, or it is a secret.
  dropped
};

Handling handling_of(const Directive& directive);

inline bool is_used(const Directive& directive) {
  return handling_of(directive) != Handling::dropped;
}

/// Its name, and its value unless that may be a secret, a path or an address.
std::string directive_text(const Directive& directive);

/// Whether a word of a user's line has the form of an ACL rule that contains no secret.
bool is_plain_rule(const std::string& word);

/// The rules after a user's name, with each selector as one word. A password becomes a made-up one,
/// which a server refuses if it would refuse the real one.
std::vector<std::string> rules_with_made_up_passwords(const Directive& user);

/// As flags of redis-server, with no real password and no secret name of a command.
std::vector<std::string> flags_of(std::span<const Directive> directives);

struct AclUser {
  std::string name;
  /// As arguments of ACL SETUSER, without any password.
  std::vector<std::string> rules;
};

/// Who may do what under a configuration.
struct Clients {
  /// The users that are enabled.
  std::vector<AclUser> users;
  /// Commands that were renamed to nothing, in upper case.
  std::set<std::string> removed_commands;
  /// The removed commands, and the commands that were given a different name.
  std::set<std::string> renamed_commands;
  /// False for a running server that does not list its users.
  bool are_known = true;
  /// A module or a primary may store a value, whatever the users may run.
  bool has_other_writers = false;
  /// The limits on requests allow an element of 2 GiB.
  bool may_send_huge_element = false;
  /// The value of proto-max-bulk-len, as it was written.
  std::string bulk_limit;
};

/// The reply to ACL LIST, without any password.
std::vector<Directive> users_listed(const hll::Reply& list);

Clients clients_under(std::span<const Directive> directives);

}  // namespace hllcheck::conformance
