// What the user's ACL rules allow: read from the rules, and tried on a test server.
#pragma once

#include "conformance/audit/config/directives.hpp"
#include "harness/fixture/fixture.hpp"
#include "harness/target/target.hpp"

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

/// A change to one user, as arguments of ACL SETUSER.
struct AclChange {
  AclUser user;
  std::vector<std::string> rules;
  /// Restores the user's original rules.
  std::vector<std::string> undo;
};

/// Adds the denials to the root rules, and with `in_selectors` to every selector too.
AclChange denying(const AclUser& user, std::span<const std::string> denials, bool in_selectors);

/// ACL SETUSER with these rules, as a line for redis-cli.
std::string setuser_text(const AclUser& user, std::span<const std::string> rules);

/// What a command lets a client do that may trigger a bug.
enum class Ability {
  /// Have the server read or write a HyperLogLog.
  use,
  /// Put bytes of its choice into a string.
  store,
  /// Give itself any right.
  escalate,
  /// Nothing that concerns a stored value.
  none
};

struct Right {
  /// In capitals, such as "MSET" or "ACL SETUSER".
  std::string command;
  Ability ability = Ability::use;
  /// The rule that takes it away. Empty for a command that a workaround must not deny.
  std::string denial;
  /// A selector grants it, so a denial in the root rules is not enough.
  bool is_in_selector = false;
};

struct Rights {
  AclUser user;
  std::vector<Right> all;
  /// False if hllcheck does not know a rule, or the server refuses one that allows something.
  bool are_understood = true;

  /// Whether the user has the ability, can get it, or cannot be shown to lack it.
  [[nodiscard]] bool may(Ability ability) const;
  [[nodiscard]] bool include(std::string_view command) const;
  /// Whether the user could undo any rule.
  [[nodiscard]] bool is_administrator() const { return include("ACL SETUSER"); }
};

inline constexpr std::array kPfCommandNames{"PFADD", "PFCOUNT", "PFMERGE", "PFDEBUG", "PFSELFTEST"};

/// Runs `work` on a new fixture. Returns false if a server lacks what it needs, or fails in it.
bool survives(Duration timeout, const std::function<void(Fixture&)>& work);

/// For example: the ACL users "app" and "batch".
std::string names_of(std::span<const Rights> users);

/// Asks a test server what each of the user's clients may run. Key patterns and databases are
/// ignored: RENAME, COPY and SWAPDB carry a value across them, and on some releases PFMERGE ignores
/// them.
class AclTrial {
 public:
  /// `removed` names the commands that are renamed to nothing.
  AclTrial(Fixture& fixture, const Target& target, const std::set<std::string>& removed);

  /// Without ACLs, every client may run every command.
  [[nodiscard]] bool has_acls() const { return has_acls_; }
  Rights rights_of(const AclUser& user);
  /// The user as the server lists it after the change. Nothing if it refuses the user or the
  /// change, or if the undo does not bring back the rules that it listed before.
  std::optional<AclUser> after(const AclChange& change);
  /// Sends the case under each grant of the user, with every key open to it. With
  /// `values_are_stored`, an administrator sends all but the PF commands. Throws Mismatch.
  void send_as(const AclUser& user, const Case& trigger, bool values_are_stored);

 private:
  void list_commands();
  std::set<std::string> category(const char* name);
  /// Gives the trial user this grant. Returns whether the server accepted every rule that allows
  /// something.
  bool become(const Grant& grant);
  void add_rights_of_client(Rights& rights, bool is_selector);

  Client& admin_;
  Client& client_;
  bool has_acls_;
  std::vector<Right> known_;
};

}  // namespace hllcheck::conformance
