#include "conformance/audit/exposure/client_reach.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kLockedRules =
    " Run the command for your own user last: it also takes away ACL SETUSER, with which the rule "
    "could be lifted.";

// False if the server lacks what the trial needs, or fails in it.
bool comes_through(Duration timeout, const std::function<void(Fixture&)>& trial) {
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

// With a command that some user has in the place of each that none has.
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
  const std::vector<Grant> grants = grants_of(rights.user).all;
  return std::ranges::any_of(grants, [](const Grant& grant) {
    return !grant.has_every_key && !grant.command_rules.empty();
  });
}

}  // namespace

ClientReach::ClientReach(const Target& target, const Clients& clients, Duration timeout)
    : target_(target), clients_(clients), timeout_(timeout) {
  std::vector<Rights> rights;
  if (clients.are_known && comes_through(timeout, [&](Fixture& fixture) {
        AclTrial trial(fixture, target, clients.removed_commands);
        has_acls_ = trial.has_acls();
        for (const AclUser& user : clients.users) {
          rights.push_back(trial.rights_of(user));
        }
      })) {
    rights_ = std::move(rights);
  }
}

std::vector<Rights> ClientReach::those_who_may(Ability ability) const {
  std::vector<Rights> users = rights_.value_or(std::vector<Rights>());
  std::erase_if(users, [&](const Rights& one) { return !one.may(ability); });
  return users;
}

ClientReach::Denial ClientReach::denial(std::vector<Rights> users, const Picks& picks,
                                        const Case& trigger, bool values_are_stored) const {
  const auto must_go = [&](const Right& one) {
    return picks(one) || one.ability == Ability::escalate;
  };
  // Whoever types the commands is one of the last.
  std::stable_partition(users.begin(), users.end(),
                        [](const Rights& one) { return !one.include("ACL SETUSER"); });
  Denial denial{.works = !users.empty()};
  std::vector<std::string> commands;
  const bool server_lives = comes_through(timeout_, [&](Fixture& fixture) {
    AclTrial trial(fixture, target_, clients_.removed_commands);
    const Rights everything = trial.rights_of({"", {"+@all"}});
    std::vector<std::pair<AclUser, std::vector<std::string>>> changes;
    for (const Rights& rights : users) {
      std::vector<std::string> rules;
      for (const Right& right : rights.are_understood ? rights.all : everything.all) {
        if (must_go(right) && !contains(rules, right.denial)) {
          rules.push_back(right.denial);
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
        trial.send_as(*changed, trigger, values_are_stored);
      }
    }
  });
  denial.works = denial.works && server_lives;
  denial.commands = joined(commands, "; ");
  return denial;
}

Remedy ClientReach::removing_pf_commands(const Case& trigger) const {
  HostOptions options;
  for (const char* command : {"PFADD", "PFCOUNT", "PFMERGE", "PFDEBUG", "PFSELFTEST"}) {
    options.flags.insert(options.flags.end(), {"--rename-command", command, ""});
  }
  bool is_refused = false;
  const bool server_lives = comes_through(timeout_, [&](Fixture& fixture) {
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
      server_lives && is_refused};
}

// Denying only the command in which it crashes would be half a remedy: the others walk the same
// value.
std::vector<Remedy> ClientReach::stopgaps(const Case& trigger, bool stores) const {
  if (!has_acls_) {
    return {removing_pf_commands(trigger)};
  }
  const auto denying = [&](Ability ability) {
    return denial(
        those_who_may(ability), [&](const Right& one) { return one.ability == ability; }, trigger,
        ability == Ability::use);
  };
  const Denial of_use = denying(Ability::use);
  std::vector<Remedy> remedies{
      {fmt::format("Meanwhile, deny the HyperLogLog commands: {}. That also covers stored values, "
                   "but no client can then use a HyperLogLog.{}",
                   of_use.commands, of_use.locks_rules ? kLockedRules : ""),
       of_use.works}};
  if (stores && !clients_.values_come_otherwise) {
    const Denial of_storing = denying(Ability::store);
    remedies.push_back(
        {fmt::format("Or keep HyperLogLogs, and deny every way of storing raw bytes: {}. Those "
                     "clients, and their scripts, can then write no string or bitmap. It does "
                     "nothing about a stored value, so run hllcheck scan first.",
                     of_storing.commands),
         of_storing.works});
  }
  return remedies;
}

Reach ClientReach::of_crash(const Case& trigger, Needs needs, bool stores) const {
  const bool is_by_pf_command = std::ranges::any_of(
      needs.commands, [](const std::string& one) { return is_pf_command({one}); });
  if (!rights_ || !is_by_pf_command) {
    return {std::move(needs), clients_.are_known ? "" : "its users could not be read"};
  }
  const std::vector<Rights> users = those_who_may(Ability::use);
  const std::vector<Rights> storers = those_who_may(Ability::store);
  if (users.empty() || (stores && storers.empty() && !clients_.values_come_otherwise)) {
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
  return {std::move(needs), has_acls_ ? who : "", stopgaps(trigger, stores)};
}

Reach ClientReach::of_way_past_acl(const std::string& command) const {
  std::vector<Rights> users = rights_.value_or(std::vector<Rights>());
  std::erase_if(users, [&](const Rights& one) {
    return one.are_understood && (!one.include(command) || !has_key_patterns(one));
  });
  Reach reach{{{command}, {"an ACL user with key patterns"}, !rights_ || !users.empty()}};
  if (users.empty()) {
    reach.users = clients_.are_known ? "" : "its users could not be read";
    users.push_back({{"NAME", {"on", "~app:*", "+" + lower_case(command)}}, {{command}}});
  } else {
    reach.users = names_of(users) + " can do so";
  }
  bool works = true;
  std::vector<std::string> commands;
  const std::vector<std::string> rules{"-" + lower_case(command)};
  for (const Rights& rights : users) {
    commands.push_back(setuser_text(rights.user, rules));
  }
  const bool was_tried = comes_through(timeout_, [&](Fixture& fixture) {
    AclTrial trial(fixture, target_, clients_.removed_commands);
    for (const Rights& rights : users) {
      const std::optional<AclUser> changed = trial.with_rules(rights.user, rules);
      works = works && changed && !trial.rights_of(*changed).include(command);
    }
  });
  reach.remedies.push_back(
      {fmt::format("Deny {} to each user who has key patterns: {}. Those clients then lose {}.",
                   command, joined(commands, "; "), command),
       works && was_tried && rights_});
  return reach;
}

}  // namespace hllcheck::conformance
