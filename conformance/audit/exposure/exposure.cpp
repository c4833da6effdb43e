#include "conformance/audit/exposure/exposure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/audit/exposure/circumstance_needs.hpp"
#include "conformance/audit/exposure/client_trial.hpp"
#include "conformance/audit/exposure/limit_range.hpp"
#include "harness/base/text.hpp"
#include "harness/triage/policy.hpp"
#include "hll/hll.hpp"

namespace hllcheck {
namespace {

std::vector<std::string> each_once(std::span<const std::string> commands) {
  std::vector<std::string> once;
  for (const std::string& command : commands) {
    if (command != "CONFIG" && std::find(once.begin(), once.end(), command) == once.end()) {
      once.push_back(command);
    }
  }
  return once;
}

std::vector<std::string> commands_of(const Case& source) {
  std::vector<std::string> commands;
  for (const Step& step : source.steps) {
    commands.push_back(upper_case(step[0].bytes()));
  }
  return each_once(commands);
}

// The clients that have a fault within reach, and what would put it out of their reach.
struct Exposed {
  std::vector<ClientTrial> trials;
  std::function<bool(const ClientTrial&, const Barrier&)> gets_through;

  [[nodiscard]] bool is_closed_by(const Barrier& barrier) const {
    try {
      return !trials.empty() &&
             std::none_of(trials.begin(), trials.end(),
                          [&](const ClientTrial& trial) { return gets_through(trial, barrier); });
    } catch (const Untestable&) {  // the server does not take the rule or the flag
      return false;
    }
  }

  [[nodiscard]] std::string acl_text(const Barrier& barrier) const {
    std::vector<std::string> commands;
    for (const ClientTrial& trial : trials) {
      commands.push_back(
          fmt::format("ACL SETUSER {} {}", trial.user.name, joined(barrier.acl_rules, " ")));
    }
    return joined(commands, "; ");
  }
};

// Denying the command in which it dies would be half a remedy: the others walk the same value.
Remedy denying_pf_commands(const Exposed& exposed) {
  const char* cost =
      "It also covers values that are already stored, but those clients can then use no "
      "HyperLogLog at all.";
  if (exposed.trials.front().can_apply_acl()) {
    const Barrier barrier{.acl_rules = {"-@hyperloglog"}, .values_are_stored = true};
    return {fmt::format("Meanwhile, deny the HyperLogLog commands: {}. {}",
                        exposed.acl_text(barrier), cost),
            exposed.is_closed_by(barrier)};
  }
  const Barrier barrier{.removed_commands = {"PFADD", "PFCOUNT", "PFMERGE", "PFDEBUG"},
                        .values_are_stored = true};
  return {fmt::format(
              "Meanwhile, remove the HyperLogLog commands with rename-command PFADD \"\", and the "
              "same for PFCOUNT, PFMERGE and PFDEBUG. {}",
              cost),
          exposed.is_closed_by(barrier)};
}

Remedy denying_stored_bytes(const Exposed& exposed) {
  const Barrier barrier{{"-@string", "-@bitmap", "-restore", "-restore-asking"}};
  return {fmt::format(
              "Or keep HyperLogLogs, and deny every way of storing raw bytes: {}. Those clients, "
              "and their scripts, can then use no string or bitmap. "
              "It does nothing about a value that is already stored, so run hllcheck scan first.",
              exposed.acl_text(barrier)),
          exposed.is_closed_by(barrier)};
}

Remedy keeping_the_limit(CaseRunner& runner, std::size_t subject, const Case& trigger,
                         const LimitRange& range) {
  const std::uint64_t own = runner.subjects()[subject].facts().sparse_limit;
  const std::uint64_t safe = range.holds_own ? hll::kDefaultSparseLimit : own;
  const bool works =
      !std::binary_search(range.limits.begin(), range.limits.end(), safe) &&
      !runner.run(with_sparse_limit(trigger, safe), kCarefully, Comparison{subject}).has_failure();
  return {range.holds_own ? fmt::format("Set hll-sparse-max-bytes {}, the default. It costs "
                                        "nothing: small sets then take less memory.",
                                        safe)
                          : fmt::format("Leave hll-sparse-max-bytes at {}, and let only "
                                        "administrators run CONFIG SET. It costs nothing.",
                                        safe),
          works};
}

}  // namespace

ExposureMeter::ExposureMeter(CaseRunner runner, std::size_t subject, const Clients& clients)
    : runner_(std::move(runner)), subject_(subject), clients_(clients) {
  runner_.set_reading_back(false);
}

ExposureMeter::Measured ExposureMeter::of_death(const Finding& finding) {
  const TargetFacts& facts = runner_.subjects()[subject_].facts();
  Case trigger = finding.evidence.shown_by.content;
  const auto kills = [&](const Case& source) {
    return runner_.run(source, kCarefully, Comparison{subject_}).has_failure();
  };
  if (const std::optional<Case> plain = rebuilt_with_pfadd(trigger);
      plain && *plain != trigger && kills(*plain)) {
    trigger = *plain;
  }
  Measured measured{{commands_of(trigger)}};
  // A valid value needs no SET: a restart or a replica brings it in the same way.
  const Barrier as_configured{.values_are_stored = is_valid_data(finding.signature.input)};
  // A case that sets no limit may still owe its death to the one in the configuration.
  if (!sets_sparse_limit(trigger) && facts.sparse_limit != hll::kDefaultSparseLimit &&
      facts.features.has(Feature::sparse_limit) && is_valid_data(finding.signature.input)) {
    Case by_default = trigger;
    by_default.steps.insert(by_default.steps.begin(), set_sparse_limit(hll::kDefaultSparseLimit));
    if (!kills(by_default)) {
      trigger = with_sparse_limit(by_default, facts.sparse_limit);
    }
  }
  if (sets_sparse_limit(trigger)) {
    const LimitRange range = measure_limit_range(runner_, subject_, trigger, finding.signature);
    trigger = range.without_stored_value.value_or(trigger);
    measured = {{commands_of(trigger), {"hll-sparse-max-bytes " + range.text()}, range.holds_own},
                {keeping_the_limit(runner_, subject_, trigger, range)}};
    if (!range.holds_own) {
      return measured;
    }
  }
  Exposed exposed{{}, [&](const ClientTrial& trial, const Barrier& barrier) {
                    return trial.gets_through(trigger, barrier);
                  }};
  for (const AclUser& user : clients_.users) {
    const ClientTrial trial{*runner_.subjects()[subject_].target, clients_, user,
                            runner_.timeout()};
    if (std::vector<std::string> used; trial.gets_through(trigger, as_configured, &used)) {
      measured.needs.commands =
          exposed.trials.empty() && !used.empty() ? each_once(used) : measured.needs.commands;
      exposed.trials.push_back(trial);
    }
  }
  const bool stores_a_value = !is_valid_data(finding.signature.input) && !trigger.steps.empty() &&
                              !is_pf_command({trigger.steps.front()[0].bytes()});
  if (exposed.trials.empty()) {
    measured.needs.is_reachable = false;
    measured.needs.settings.emplace_back("an ACL user who may run them");
    measured.remedies.push_back({stores_a_value
                                     ? "Keep your ACL rules as they are. They do nothing about a "
                                       "value that is already stored, so run hllcheck scan."
                                     : "Keep your ACL rules as they are.",
                                 true});
  } else if (measured.remedies.empty()) {
    measured.remedies.push_back(denying_pf_commands(exposed));
    if (stores_a_value && exposed.trials.front().can_apply_acl()) {
      measured.remedies.push_back(denying_stored_bytes(exposed));
    }
  }
  return measured;
}

ExposureMeter::Measured ExposureMeter::of_way_past_acl(const Finding& finding) const {
  const std::string command =
      finding.signature.command.substr(0, finding.signature.command.find(' '));
  Exposed exposed{{}, [&](const ClientTrial& trial, const Barrier& barrier) {
                    return trial.reaches_foreign_key(command, barrier);
                  }};
  const auto add_if_exposed = [&](const AclUser& user) {
    if (const ClientTrial trial{*runner_.subjects()[subject_].target, clients_, user,
                                runner_.timeout()};
        exposed.gets_through(trial, {})) {
      exposed.trials.push_back(trial);
    }
  };
  std::for_each(clients_.users.begin(), clients_.users.end(), add_if_exposed);
  const bool is_reachable = !exposed.trials.empty();
  const AclUser example{"NAME", {"~app:*", "+@all"}};
  if (!is_reachable) {
    add_if_exposed(example);
  }
  const Barrier barrier{{"-" + lower_case(command)}};
  return {
      {{command}, {"an ACL user with key patterns"}, is_reachable},
      {{fmt::format("Deny {} to each user who has key patterns: {}. Those clients then lose {}.",
                    command,
                    exposed.trials.empty() ? "ACL SETUSER NAME " + barrier.acl_rules[0]
                                           : exposed.acl_text(barrier),
                    command),
        exposed.is_closed_by(barrier)}}};
}

void ExposureMeter::measure(Finding& finding) {
  const std::lock_guard turn(turn_);
  const Signature& signature = finding.signature;
  const bool can_be_tried =
      runner_.subjects()[subject_].facts().is_ours && finding.evidence.confirmed;
  if (!is_dangerous(signature) || finding.needs) {
    return;
  }
  if (!measured_.contains(finding.id)) {
    if (can_be_tried && signature.field == kPastAclField) {
      measured_[finding.id] = of_way_past_acl(finding);
    } else if (can_be_tried && signature.kind == Kind::crash && finding.evidence.has_case()) {
      measured_[finding.id] = of_death(finding);
    } else if (finding.evidence.has_case()) {  // what cannot be tried is taken to be in reach
      measured_[finding.id] = {{commands_of(finding.evidence.shown_by.content)}};
    } else {
      measured_[finding.id] = {{signature.command.empty() ? std::vector<std::string>()
                                                          : std::vector{signature.command}}};
    }
  }
  finding.needs = measured_[finding.id].needs;
  add_needs_of(finding.evidence.shown_by.content.circumstances, *finding.needs);
  finding.remedies = measured_[finding.id].remedies;
  finding.severity = severity_of(finding);
}

}  // namespace hllcheck
