#include <fmt/format.h>

#include "conformance/audit/exposure/exposure.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kLockedRules =
    " Run the command for your own user last: it also takes away ACL SETUSER, with which the rule "
    "could be lifted.";

// False if the server lacks what the trial needs, or fails in it.
bool survives(Duration timeout, const std::function<void(Fixture&)>& trial) {
  try {
    Fixture::run(timeout, trial);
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
    names.push_back(abridged(rights.user.name, 40) +
                    (rights.are_understood ? "" : " (whose rules are not all understood)"));
  }
  if (users.size() > kMostNamed) {
    names.push_back(fmt::format("{} more", users.size() - kMostNamed));
  }
  return (users.size() == 1 ? "the user " : "the users ") + listed_with(names, " and ");
}

// Replaces a storing command that no user may run with one that some user may.
void use_their_commands(std::vector<std::string>& commands, std::span<const Rights> users) {
  std::vector<Right> held;
  for (const Rights& rights : users) {
    extend(held, rights.all);
  }
  for (std::string& command : commands) {
    const bool stores = command == "SET" || command == "APPEND" || command == "SETRANGE";
    const auto is_it = [&](const Right& one) { return one.command == command; };
    const auto other =
        std::ranges::find_if(held, [](const Right& one) { return one.ability == Ability::store; });
    if (stores && std::ranges::none_of(held, is_it) && other != held.end()) {
      command = other->command;
    }
  }
  commands.erase(std::unique(commands.begin(), commands.end()), commands.end());
}

bool has_key_patterns(const Rights& rights) {
  return std::ranges::any_of(grants_of(rights.user).all, [](const Grant& grant) {
    return !grant.has_every_key && !grant.command_rules.empty();
  });
}

}  // namespace

ClientExposure::ClientExposure(const Target& target, const Clients& clients, Duration timeout)
    : target_(target), clients_(clients), timeout_(timeout) {
  are_rights_known_ =
      clients.are_known && try_acl([&](AclTrial& trial) {
        has_acls_ = trial.has_acls();
        rights_ = mapped(clients.users, [&](const AclUser& user) { return trial.rights_of(user); });
      });
  if (!are_rights_known_) {
    rights_.clear();
  }
}

bool ClientExposure::try_acl(const std::function<void(AclTrial&)>& work) const {
  return survives(timeout_, [&](Fixture& fixture) {
    AclTrial trial(fixture, target_, clients_.removed_commands);
    work(trial);
  });
}

std::vector<Rights> ClientExposure::those_who_may(Ability ability) const {
  return filtered(rights_, [&](const Rights& one) { return one.may(ability); });
}

ClientExposure::Denial ClientExposure::denial_of(Ability ability, const Case& trigger) const {
  std::vector<Rights> users = those_who_may(ability);
  const auto must_go = [&](const Right& one) {
    return one.ability == ability || one.ability == Ability::escalate;
  };
  // The user who runs these commands loses ACL SETUSER, and so must come last.
  std::stable_partition(users.begin(), users.end(),
                        [](const Rights& one) { return !one.include("ACL SETUSER"); });
  Denial denial{.works = !users.empty()};
  std::vector<std::string> commands;
  const bool survived = try_acl([&](AclTrial& trial) {
    const Rights everything = trial.rights_of({"", {"+@all"}});
    std::vector<std::pair<AclUser, std::vector<std::string>>> changes;
    for (const Rights& rights : users) {
      std::vector<std::string> rules;
      for (const Right& right : rights.are_understood ? rights.all : everything.all) {
        if (must_go(right)) {
          add_once(rules, right.denial);
        }
      }
      commands.push_back(setuser_text(rights.user, rules));
      denial.locks_rules = denial.locks_rules || rights.include("ACL SETUSER");
      changes.emplace_back(rights.user, std::move(rules));
    }
    for (const auto& [user, rules] : changes) {
      const std::optional<AclUser> changed = trial.with_rules(user, rules);
      const Rights left = changed ? trial.rights_of(*changed) : everything;
      if (!changed || !left.are_understood || std::ranges::any_of(left.all, must_go)) {
        denial.works = false;
      } else {
        trial.send_as(*changed, trigger, ability == Ability::use);
      }
    }
  });
  denial.works = denial.works && survived;
  denial.commands = joined(commands, "; ");
  return denial;
}

Remedy ClientExposure::removing_pf_commands(const Case& trigger) const {
  HostOptions options;
  for (const char* command : kPfCommandNames) {
    extend(options.flags, {"--rename-command", command, ""});
  }
  bool is_refused = false;
  const bool survived = survives(timeout_, [&](Fixture& fixture) {
    Client* client = nullptr;
    try {
      client = &fixture.start(target_, "client", options);
    } catch (const StartFailure&) {
      throw Unsupported("it does not take rename-command");
    }
    for (const Step& step : trigger.steps) {
      is_refused = disowns_command(client->ask_all({expand(step)}).front()) || is_refused;
    }
  });
  return {
      "Meanwhile, remove the HyperLogLog commands with rename-command PFADD \"\", and the same for "
      "PFCOUNT, PFMERGE, PFDEBUG and PFSELFTEST. No client can then use a HyperLogLog.",
      survived && is_refused};
}

// Denying only the command that crashes would not be enough, since the others parse the same value.
std::vector<Remedy> ClientExposure::workarounds(const Case& trigger, bool stores) const {
  if (!has_acls_) {
    return {removing_pf_commands(trigger)};
  }
  const Denial of_use = denial_of(Ability::use, trigger);
  std::vector<Remedy> remedies{
      {fmt::format("Meanwhile, deny the HyperLogLog commands: {}. That also covers stored values, "
                   "but no client can then use a HyperLogLog.{}",
                   of_use.commands, of_use.locks_rules ? kLockedRules : ""),
       of_use.works}};
  if (stores && !clients_.has_other_writers) {
    const Denial of_storing = denial_of(Ability::store, trigger);
    remedies.push_back(
        {fmt::format("Or keep HyperLogLogs, and deny every way of storing raw bytes: {}. Those "
                     "clients, and their scripts, can then write no string or bitmap. It does "
                     "nothing about a stored value, so run hllcheck scan first.",
                     of_storing.commands),
         of_storing.works});
  }
  return remedies;
}

BugExposure ClientExposure::of_crash(const Case& trigger, Needs needs, bool stores) const {
  const bool is_by_pf_command = std::ranges::any_of(
      needs.commands, [](const std::string& one) { return is_pf_command({one}); });
  if (!are_rights_known_ || !is_by_pf_command) {
    return {std::move(needs), clients_.are_known ? "" : "its users could not be read"};
  }
  const std::vector<Rights> users = those_who_may(Ability::use);
  const std::vector<Rights> storers = those_who_may(Ability::store);
  if (users.empty() || (stores && storers.empty() && !clients_.has_other_writers)) {
    needs.is_reachable = false;
    needs.settings.emplace_back(users.empty() ? "an ACL user who may run PF commands"
                                              : "an ACL user who may store raw bytes");
    return {std::move(needs),
            "",
            {{users.empty() ? "Keep your ACL rules as they are."
                            : "Keep your ACL rules as they are. They do nothing about a value that "
                              "is already stored, so run hllcheck scan.",
              true}}};
  }
  use_their_commands(needs.commands, storers);
  std::string who = names_of(users) + " can cause it";
  if (stores && storers.empty()) {
    who = "a module or a primary may store the value, and " + names_of(users) + " may use it";
  } else if (stores && names_of(storers) != names_of(users)) {
    who = fmt::format("{} may store the value, and {} may use it", names_of(storers),
                      names_of(users));
  }
  return {std::move(needs), has_acls_ ? who : "", workarounds(trigger, stores)};
}

BugExposure ClientExposure::of_acl_bypass(const std::string& command) const {
  std::vector<Rights> users = filtered(rights_, [&](const Rights& one) {
    return !one.are_understood || (one.include(command) && has_key_patterns(one));
  });
  BugExposure exposure{
      {{command}, {"an ACL user with key patterns"}, !are_rights_known_ || !users.empty()}};
  if (users.empty()) {
    exposure.users = clients_.are_known ? "" : "its users could not be read";
    users.push_back({{"NAME", {"on", "~app:*", "+" + lower_case(command)}}, {{command}}});
  } else {
    exposure.users = names_of(users) + " can do so";
  }
  bool works = true;
  const std::vector<std::string> rules{"-" + lower_case(command)};
  const std::vector<std::string> commands =
      mapped(users, [&](const Rights& one) { return setuser_text(one.user, rules); });
  const bool was_tried = try_acl([&](AclTrial& trial) {
    for (const Rights& rights : users) {
      const std::optional<AclUser> changed = trial.with_rules(rights.user, rules);
      works = works && changed && !trial.rights_of(*changed).include(command);
    }
  });
  exposure.remedies.push_back(
      {fmt::format("Deny {} to each user who has key patterns: {}. Those clients then lose {}.",
                   command, joined(commands, "; "), command),
       works && was_tried && are_rights_known_});
  return exposure;
}

}  // namespace hllcheck::conformance
