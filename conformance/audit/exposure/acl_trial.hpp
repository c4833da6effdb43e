// Asks a scratch server what each of the user's clients may run.
//
// Key patterns and databases count for nothing here. Commands such as RENAME, COPY and SWAPDB carry
// a value across them, and on some releases PFMERGE ignores them.
#pragma once

#include <map>

#include "conformance/audit/exposure/acl_rules.hpp"
#include "harness/fixture/fixture.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::conformance {

/// What a command lets a client do towards a bug.
enum class Ability {
  /// Have the server read or write a HyperLogLog.
  use,
  /// Put bytes of its choice into a string.
  store,
  /// Give itself any right.
  escalate
};

struct Right {
  /// In capitals, such as "MSET" or "ACL SETUSER".
  std::string command;
  Ability ability = Ability::use;
  /// The rule that takes it away.
  std::string denial;
};

struct Rights {
  AclUser user;
  std::vector<Right> all;
  /// False if hllcheck does not know a rule, or the server refuses one that allows something.
  bool are_understood = true;

  /// Whether it has the ability, can get it, or cannot be shown to lack it.
  [[nodiscard]] bool may(Ability ability) const;
  [[nodiscard]] bool include(std::string_view command) const;
};

class AclTrial {
 public:
  /// `removed` names the commands that are renamed to nothing.
  AclTrial(Fixture& fixture, const Target& target, const std::set<std::string>& removed);

  /// Without them, every client may run every command.
  [[nodiscard]] bool has_acls() const { return has_acls_; }
  Rights rights_of(const AclUser& user);
  /// The user as the server lists it after these rules were added everywhere. Nothing if it refuses
  /// the user or the change.
  std::optional<AclUser> with_rules(const AclUser& user, std::span<const std::string> rules);
  /// Sends the case under each grant of the user, with every key open to it. With
  /// `values_are_stored`, an administrator sends all but the PF commands. Throws Mismatch.
  void send_as(const AclUser& user, const Case& trigger, bool values_are_stored);

 private:
  void list_commands();
  std::set<std::string> category(const char* name);
  /// Says whether the server took every rule that allows something.
  bool become(const Grant& grant);
  std::vector<Right> rights_of_client();

  Client& admin_;
  Client& client_;
  bool has_acls_;
  std::vector<Right> known_;
};

}  // namespace hllcheck::conformance
