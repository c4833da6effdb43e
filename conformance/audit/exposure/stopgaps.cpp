#include "conformance/audit/exposure/stopgaps.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

using RightTest = std::function<bool(const Right&)>;

std::vector<std::string> denials_for(std::span<const Right> rights, const RightTest& must_go) {
  std::vector<std::string> denials;
  for (const Right& right : rights) {
    if (must_go(right) && !right.denial.empty()) {
      add_once(denials, right.denial);
    }
  }
  return denials;
}

// Whether a workaround must deny a command to this user.
bool must_change(const Rights& user, const RightTest& must_go) {
  return !user.is_administrator() &&
         (!user.are_understood || !denials_for(user.all, must_go).empty());
}

std::vector<Rights> those_trusted(std::span<const Rights> users, const RightTest& must_go) {
  return filtered(users, [&](const Rights& user) {
    return user.is_administrator() || std::ranges::any_of(user.all, [&](const Right& right) {
             return must_go(right) && right.denial.empty();
           });
  });
}

std::vector<std::string> user_names(std::span<const Rights> users) {
  return mapped(users, [](const Rights& one) { return one.user.name; });
}

// A clause that says why no workaround restricts these users.
std::string reason_to_trust(std::span<const Rights> trusted) {
  const auto administrators = filtered(trusted, std::mem_fn(&Rights::is_administrator));
  const auto others = filtered(trusted, std::not_fn(std::mem_fn(&Rights::is_administrator)));
  std::vector<std::string> parts;
  if (!administrators.empty()) {
    parts.push_back(names_of(administrators) + " can change ACL rules");
  }
  if (!others.empty()) {
    parts.push_back(names_of(others) + " can run REPLICAOF, which failovers need");
  }
  return joined(parts, ", and ");
}

const char* those_users(std::span<const Rights> users) {
  return users.size() == 1 ? "that user" : "those users";
}

std::string trust_text(std::span<const Rights> trusted) {
  return trusted.empty() ? ""
                         : fmt::format(
                               " This workaround does not stop every user, because {}. Let only "
                               "trusted clients connect as {}.",
                               reason_to_trust(trusted), those_users(trusted));
}

Remedy trusting(std::span<const Rights> trusted) {
  const std::string text =
      trusted.empty() ? "No ACL rule helps, because only a trusted user can trigger this bug."
                      : fmt::format(
                            "No ACL rule helps, because {0}. Let only trusted clients connect as "
                            "{1}. If your application connects as {1}, give it a user with fewer "
                            "permissions and run the audit again with --config.",
                            reason_to_trust(trusted), those_users(trusted));
  return {text, false, Stopgap{.trusted = user_names(trusted)}};
}

bool stores_bytes(const Right& right) {
  return right.ability == Ability::store || right.ability == Ability::escalate;
}

}  // namespace

std::string Stopgaps::if_renamed(const std::string& command) const {
  return clients_.renamed_commands.contains(command)
             ? fmt::format(
                   " You have renamed or removed the {} command. Use your own name for that "
                   "command, or make this change in your configuration files and restart the "
                   "server.",
                   command)
             : "";
}

std::uint64_t Stopgaps::add_breakage(Remedy& remedy, const std::vector<std::string>& flags,
                                     const Restriction& restriction) {
  if (traffic_ == nullptr) {
    return 0;
  }
  const auto [entry, is_new] =
      breakages_.try_emplace(joined(flags, " ") + joined(remedy.stopgap.value().commands, " "));
  std::optional<Breakage>& breakage = entry->second;
  if (is_new) {
    error_in([&] {
      const auto changed = flags.empty() ? target_.clone() : target_.with_flags(flags);
      breakage = breakage_under({context_, *traffic_, {&target_, changed.get()}}, restriction);
    });
  }
  if (!breakage) {
    remedy.text += " The effect of the workaround on your traffic could not be tested.";
    return std::numeric_limits<std::uint64_t>::max();
  }
  remedy.text += breakage->commands.empty()
                     ? " The workaround blocks none of the commands in --workload. Check that your "
                       "application sends no other commands that it would block."
                     : " In your traffic, the workaround blocks " + breakage->text + ".";
  remedy.stopgap.value().breaks = breakage->commands;
  return breakage->calls;
}

std::pair<Remedy, std::uint64_t> Stopgaps::denying_to(std::span<const Rights> users,
                                                      const Denial& denial,
                                                      std::span<const Rights> everyone) {
  std::vector<AclChange> changes;
  std::vector<std::string> all_denials;
  std::vector<Rights> rewritten;
  bool works = true;
  const bool survived = survives(context_.timeout, [&](Fixture& fixture) {
    AclTrial trial(fixture, target_, clients_.removed_commands);
    const Rights everything = trial.rights_of({"", {"+@all"}});
    for (const Rights& user : users) {
      const std::vector<std::string> denials =
          denials_for(user.are_understood ? user.all : everything.all, denial.must_go);
      const bool in_selectors =
          !user.are_understood || std::ranges::any_of(user.all, [&](const Right& one) {
            return one.is_in_selector && contains(denials, one.denial);
          });
      changes.push_back(denying(user.user, denials, in_selectors));
      if (changes.back().rules.size() > denials.size()) {
        rewritten.push_back(user);
      }
      std::ranges::for_each(denials, [&](const std::string& one) { add_once(all_denials, one); });
    }
    for (const AclChange& change : changes) {
      const std::optional<AclUser> changed = trial.after(change);
      if (changed && !must_change(trial.rights_of(*changed), denial.must_go)) {
        trial.send_as(*changed, denial.trigger, denial.values_are_stored);
      } else {
        works = false;
      }
    }
  });
  const std::vector<Rights> trusted = those_trusted(everyone, denial.must_go);
  Stopgap stopgap{.trusted = user_names(trusted)};
  for (const AclChange& change : changes) {
    stopgap.commands.push_back(setuser_text(change.user, change.rules));
    stopgap.undo.push_back(setuser_text(change.user, change.undo));
  }
  Remedy remedy{denial.text, works && survived, std::move(stopgap)};
  const std::uint64_t calls = add_breakage(remedy, {}, {all_denials, mapped(users, &Rights::user)});
  remedy.text += trust_text(trusted) + if_renamed("ACL");
  if (std::ranges::none_of(everyone, std::mem_fn(&Rights::is_administrator)) &&
      if_renamed("ACL").empty()) {
    remedy.text +=
        " None of the audited ACL users can change ACL rules. If you have no separate "
        "administrator user, make this change in your configuration files and restart the server.";
  }
  if (!rewritten.empty()) {
    remedy.text += " This change replaces the selectors of " + names_of(rewritten) +
                   ". If an earlier workaround denied commands in those selectors, deny those "
                   "commands there again.";
  }
  return {std::move(remedy), calls};
}

std::vector<Remedy> Stopgaps::against_crash(const CrashTrigger& trigger,
                                            std::span<const Rights> everyone) {
  const RightTest crashes = [&](const Right& one) {
    return contains(trigger.commands, one.command) || one.ability == Ability::escalate;
  };
  const auto who_has = [&](const RightTest& test) {
    return filtered(everyone, [&](const Rights& one) { return must_change(one, test); });
  };
  const std::vector<Rights> storers = who_has(stores_bytes);
  const std::vector<Rights> users = who_has(crashes);
  const bool only_users_store = trigger.stores && !clients_.has_other_writers;
  std::vector<std::pair<Remedy, std::uint64_t>> ways;
  if (only_users_store && !storers.empty()) {
    ways.push_back(denying_to(
        storers,
        {fmt::format(
             "Stop {} from storing arbitrary bytes, by denying SET and similar commands. Reads, "
             "counters and PF commands keep working. A value that is already stored can still "
             "crash the server, so also check your data with hllcheck's scan command.",
             names_of(storers)),
         stores_bytes, trigger.content},
        everyone));
  }
  if (!users.empty() && !(only_users_store && storers.empty())) {
    ways.push_back(denying_to(
        users,
        {fmt::format("Deny {} to {}.{}",
                     trigger.stores ? "the PF commands" : listed_with(trigger.commands, " and "),
                     names_of(users),
                     trigger.stores
                         ? fmt::format(" This also protects against values that are already "
                                       "stored, but {} can no longer use HyperLogLogs.",
                                       those_users(users))
                         : ""),
         crashes, trigger.content, true},
        everyone));
  }
  std::ranges::stable_sort(ways, {}, &std::pair<Remedy, std::uint64_t>::second);
  return ways.empty() ? std::vector{trusting(
                            those_trusted(everyone, trigger.stores ? stores_bytes : crashes))}
                      : mapped(ways, &std::pair<Remedy, std::uint64_t>::first);
}

Remedy Stopgaps::against_bypass(const std::string& command, std::span<const Rights> users,
                                std::span<const Rights> everyone) {
  const RightTest is_it = [&](const Right& one) { return one.command == command; };
  const auto changed = filtered(users, [&](const Rights& one) { return must_change(one, is_it); });
  const std::string text = fmt::format("Deny {} to the ACL users who have key patterns.", command);
  return changed.empty() ? trusting(users) : denying_to(changed, {text, is_it}, everyone).first;
}

Remedy Stopgaps::removing_commands(const CrashTrigger& trigger) {
  HostOptions options;
  for (const std::string& command : trigger.commands) {
    extend(options.flags, {"--rename-command", command, ""});
  }
  bool is_refused = false;
  const bool survived = survives(context_.timeout, [&](Fixture& fixture) {
    Client* client = nullptr;
    try {
      client = &fixture.start(target_, "client", options);
    } catch (const StartFailure&) {
      throw Unsupported("the server does not start with rename-command");
    }
    for (const Step& step : trigger.content.steps) {
      is_refused = disowns_command(client->ask_all({expand(step)}).front()) || is_refused;
    }
  });
  const auto line_for = [](const std::string& one) { return "rename-command " + one + " \"\""; };
  Remedy remedy{
      fmt::format("This version has no ACLs, so disable the affected commands. On each node, add "
                  "{} to the configuration file, one directive per line. Then restart the server. "
                  "To undo this change, remove those lines and restart the server again.",
                  listed_with(mapped(trigger.commands, line_for), " and ")),
      survived && is_refused, Stopgap{}};
  add_breakage(remedy, options.flags, {});
  return remedy;
}

Remedy Stopgaps::changing_setting(Remedy remedy, const std::string& name, const std::string& own,
                                  const std::string& safe) {
  const std::string command = "CONFIG SET " + name + " ";
  remedy.stopgap = Stopgap{{command + safe}, {command + own}};
  add_breakage(remedy, {"--" + name, safe}, {});
  remedy.text += if_renamed("CONFIG");
  return remedy;
}

}  // namespace hllcheck::conformance
