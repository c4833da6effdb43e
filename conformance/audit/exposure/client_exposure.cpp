#include <fmt/format.h>

#include "conformance/audit/exposure/exposure.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kUsersUnknown =
    "the server's ACL users could not be read, so the audit assumes that a client can trigger it";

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

ClientExposure::ClientExposure(const Target& target, const Clients& clients,
                               const RunContext& context, Traffic* traffic)
    : clients_(clients), stopgaps_(target, clients, context, traffic) {
  are_rights_known_ =
      clients.are_known && survives(context.timeout, [&](Fixture& fixture) {
        AclTrial trial(fixture, target, clients.removed_commands);
        has_acls_ = trial.has_acls();
        rights_ = mapped(clients.users, [&](const AclUser& user) { return trial.rights_of(user); });
      });
  if (!are_rights_known_) {
    rights_.clear();
  }
}

std::vector<Rights> ClientExposure::those_who_may(Ability ability) const {
  return filtered(rights_, [&](const Rights& one) { return one.may(ability); });
}

std::string ClientExposure::missing_user(const std::string& command, bool stores) const {
  const auto may_run_it = [&](const Rights& one) {
    return command.empty() ? one.may(Ability::use)
                           : one.include(command) || one.may(Ability::escalate);
  };
  if (!are_rights_known_) {
    return "";
  }
  if (std::ranges::none_of(rights_, may_run_it)) {
    return "an ACL user who can run " + (command.empty() ? "PF commands" : command);
  }
  return stores && those_who_may(Ability::store).empty() && !clients_.has_other_writers
             ? "an ACL user who can store arbitrary bytes, for example with SET"
             : "";
}

BugExposure ClientExposure::of_crash(const CrashTrigger& trigger, Needs needs) {
  const bool is_by_pf_command = std::ranges::any_of(
      needs.commands, [](const std::string& one) { return is_pf_command({one}); });
  if (!are_rights_known_ || !is_by_pf_command) {
    return {std::move(needs), clients_.are_known ? "" : kUsersUnknown};
  }
  const std::vector<Rights> users = those_who_may(Ability::use);
  const std::vector<Rights> storers = those_who_may(Ability::store);
  if (const std::string missing = missing_user("", trigger.stores); !missing.empty()) {
    needs.is_reachable = false;
    needs.settings.push_back(missing);
    return {
        std::move(needs),
        "",
        {{users.empty() ? "Keep your current ACL rules, under which no user can run PF commands."
                        : "Keep your current ACL rules, under which no user can store arbitrary "
                          "bytes. A value that is already stored can still crash the server, so "
                          "check your data with hllcheck's scan command.",
          true}}};
  }
  use_their_commands(needs.commands, storers);
  std::string who = names_of(users) + " can trigger it";
  if (trigger.stores && storers.empty()) {
    who = "a module or the server's primary can store the value, and " + names_of(users) +
          " can run PF commands on it";
  } else if (trigger.stores && names_of(storers) != names_of(users)) {
    who = fmt::format("{} can store the value, and {} can run PF commands on it", names_of(storers),
                      names_of(users));
  }
  return {std::move(needs), has_acls_ ? who : "",
          has_acls_ ? stopgaps_.against_crash(trigger, rights_)
                    : std::vector{stopgaps_.removing_commands(trigger)}};
}

BugExposure ClientExposure::of_acl_bypass(const std::string& command) {
  const std::vector<Rights> users = filtered(rights_, [&](const Rights& one) {
    return !one.are_understood || (one.include(command) && has_key_patterns(one));
  });
  const Needs needs{
      {command}, {"an ACL user who has key patterns"}, !are_rights_known_ || !users.empty()};
  if (users.empty()) {
    return {needs,
            clients_.are_known ? "" : kUsersUnknown,
            {{fmt::format("Deny {} to every ACL user who has key patterns.", command)}}};
  }
  return {needs,
          names_of(users) + " can trigger it",
          {stopgaps_.against_bypass(command, users, rights_)}};
}

}  // namespace hllcheck::conformance
