#include <fmt/format.h>

#include "conformance/audit/exposure/acl.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kTrialUser = "hllcheck-client";
// No relevant command needs more arguments, so one of the trial calls has the right number.
constexpr std::size_t kMostTrialArguments = 7;

// These commands move, remove or expire a string, or write only digits. Every other writing command
// that does not belong to another type is assumed to store bytes, including those of later
// releases.
bool cannot_choose_bytes(const std::string& name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"del",     "unlink",   "expire",  "pexpire",  "expireat", "pexpireat",   "persist",
       "rename",  "renamenx", "copy",    "move",     "swapdb",   "migrate",     "flushall",
       "flushdb", "incr",     "decr",    "incrby",   "decrby",   "incrbyfloat", "getdel",
       "getex",   "delex",    "delifeq", "trimslots"});
  return contains(kNames, name);
}

}  // namespace

bool Rights::may(Ability ability) const {
  return !are_understood || std::ranges::any_of(all, [&](const Right& one) {
    return one.ability == ability || one.ability == Ability::escalate;
  });
}

bool Rights::include(std::string_view command) const {
  return std::ranges::any_of(all, [&](const Right& one) { return one.command == command; });
}

bool survives(Duration timeout, const std::function<void(Fixture&)>& work) {
  try {
    Fixture::run(timeout, work);
    return true;
  } catch (const Untestable&) {
    return false;
  } catch (const Mismatch&) {
    return false;
  }
}

std::string names_of(std::span<const Rights> users) {
  constexpr std::size_t kMostNamed = 4;
  std::vector<std::string> names;
  for (const Rights& rights : users.first(std::min(users.size(), kMostNamed))) {
    names.push_back(
        "\"" + abridged(rights.user.name, 40) + "\"" +
        (rights.are_understood ? "" : " (whose rules hllcheck does not fully understand)"));
  }
  if (users.size() > kMostNamed) {
    names.push_back(fmt::format("{} more", users.size() - kMostNamed));
  }
  return (users.size() == 1 ? "the ACL user " : "the ACL users ") + listed_with(names, " and ");
}

AclTrial::AclTrial(Fixture& fixture, const Target& target, const std::set<std::string>& removed)
    : admin_(fixture.start(target, "admin")),
      client_(fixture.join(admin_, "client")),
      has_acls_(!admin_.ask({"ACL", "SETUSER", kTrialUser, "on", "nopass"}).is_error()) {
  admin_.ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"});
  for (const std::string_view name : kPfCommandNames) {
    known_.push_back({std::string(name), name == "PFSELFTEST" ? Ability::none : Ability::use,
                      "-" + lower_case(name)});
  }
  if (has_acls_) {
    client_.need({"AUTH", kTrialUser, "any"});
    list_commands();
  }
  std::erase_if(known_, [&](const Right& one) {
    return removed.contains(one.command.substr(0, one.command.find(' ')));
  });
  if (!has_acls_) {
    known_.push_back({"SET", Ability::store});  // it stands for every storing command
  }
}

std::set<std::string> AclTrial::category(const char* name) {
  std::set<std::string> commands;
  for (const hll::Reply& command : admin_.need({"ACL", "CAT", name}).elements) {
    commands.insert(lower_case(command.text));
  }
  return commands;
}

void AclTrial::list_commands() {
  std::set<std::string> writers = category("write");
  if (!writers.contains("set")) {
    throw Unsupported("the server does not list its write commands in ACL CAT");
  }
  for (const char* type :
       {"list", "hash", "set", "sortedset", "stream", "geo", "hyperloglog", "scripting"}) {
    for (const std::string& name : category(type)) {
      writers.erase(name);
    }
  }
  std::erase_if(writers, cannot_choose_bytes);
  // SET and MSET come first, since a report names the first command that a user has.
  std::vector<std::string> names(writers.begin(), writers.end());
  std::stable_partition(names.begin(), names.end(),
                        [](const std::string& name) { return name == "set" || name == "mset"; });
  names.emplace_back("debug");  // it can load a file
  for (const std::string& name : names) {
    std::string command = upper_case(name);
    std::replace(command.begin(), command.end(), '|', ' ');
    known_.push_back({command, Ability::store, "-" + name});
  }
  // A primary of the client's choice can send any value. But a failover needs these commands.
  extend(known_, std::vector<Right>{{"REPLICAOF", Ability::store},
                                    {"SLAVEOF", Ability::store},
                                    {"ACL SETUSER", Ability::escalate}});
  const bool denies_subcommands = category("admin").contains("module|load");
  for (const char* command : {"MODULE LOAD", "MODULE LOADEX"}) {
    const std::string subcommand = "|" + lower_case(text_after(command, " "));
    known_.push_back(
        {command, Ability::escalate, "-module" + (denies_subcommands ? subcommand : "")});
  }
}

bool AclTrial::become(const Grant& grant) {
  admin_.need({"ACL", "SETUSER", kTrialUser, "-@all", "allkeys"});
  bool is_understood = true;
  for (const std::string& rule : grant.command_rules) {
    // "+set|a" allows SET of the key a, and the trial ignores keys.
    const std::string whole = rule.substr(0, rule.find('|'));
    const bool names_an_argument =
        rule.starts_with('+') && std::ranges::any_of(known_, [&](const Right& one) {
          return one.command == upper_case(whole.substr(1));
        });
    const bool is_refused =
        admin_.ask({"ACL", "SETUSER", kTrialUser, names_an_argument ? whole : rule}).is_error();
    is_understood = is_understood && (!is_refused || rule.starts_with('-'));
  }
  admin_.need({"ACL", "SETUSER", kTrialUser, "+multi", "+discard"});
  return is_understood;
}

// In a transaction that is discarded, the server checks each command and runs none.
void AclTrial::add_rights_of_client(Rights& rights, bool is_selector) {
  std::vector<hll::Command> calls;
  for (const Right& right : known_) {
    hll::Command call = acl_words(right.command);
    for (std::size_t i = 0; i < kMostTrialArguments; ++i) {
      calls.push_back(call);
      call.emplace_back("1");
    }
  }
  client_.need({"MULTI"});
  const std::vector<hll::Reply> replies = client_.ask_all(calls);
  client_.need({"DISCARD"});
  for (std::size_t i = 0; i < known_.size(); ++i) {
    const auto own = std::span(replies).subspan(i * kMostTrialArguments, kMostTrialArguments);
    if (std::ranges::all_of(own, std::mem_fn(&hll::Reply::is_error))) {
      continue;
    }
    const auto held = std::ranges::find(rights.all, known_[i].command, &Right::command);
    (held != rights.all.end() ? *held : rights.all.emplace_back(known_[i])).is_in_selector =
        is_selector;
  }
}

Rights AclTrial::rights_of(const AclUser& user) {
  if (!has_acls_) {
    return {user, known_};
  }
  const Grants grants = grants_of(user);
  Rights rights{user, {}, grants.are_understood};
  for (const Grant& grant : grants.all) {
    rights.are_understood = become(grant) && rights.are_understood;
    add_rights_of_client(rights, &grant != &grants.all.front());
  }
  return rights;
}

std::optional<AclUser> AclTrial::after(const AclChange& change) {
  constexpr const char* kCopy = "hllcheck-copy";
  admin_.ask({"ACL", "DELUSER", kCopy});
  std::vector<std::vector<std::string>> listed;
  for (hll::Command command : {change.user.rules, change.rules, change.undo}) {
    command.insert(command.begin(), {"ACL", "SETUSER", kCopy});
    if (admin_.ask(command).is_error()) {
      return std::nullopt;
    }
    for (const AclUser& user : clients_under(users_listed(admin_.need({"ACL", "LIST"}))).users) {
      if (user.name == kCopy) {
        listed.push_back(user.rules);
      }
    }
  }
  return listed.size() == 3 && listed[0] == listed[2]
             ? std::optional(AclUser{change.user.name, listed[1]})
             : std::nullopt;
}

void AclTrial::send_as(const AclUser& user, const Case& trigger, bool values_are_stored) {
  for (const Grant& grant : grants_of(user).all) {
    become(grant);
    admin_.need({"FLUSHALL"});
    for (const Step& step : trigger.steps) {
      const hll::Command command = expand(step);
      const bool is_admins = feature_needed(command) == Feature::sparse_limit ||
                             (values_are_stored && !is_pf_command(command));
      (is_admins ? admin_ : client_).ask_all({command});
    }
  }
}

}  // namespace hllcheck::conformance
