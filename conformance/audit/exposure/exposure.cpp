#include "conformance/audit/exposure/exposure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/triage/policy.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// Published as redis/redis#14942. Redis 8.6.2 and Valkey 9.1.0 still fail the check.
constexpr const char* kLoneKeyFix = ". Redis 8.8.0 mends it";

std::vector<std::string> commands_of(const Case& source) {
  std::vector<std::string> commands;
  for (const Step& step : source.steps) {
    const std::string command = upper_case(step[0].bytes());
    if (command != "CONFIG" && !contains(commands, command)) {
      commands.push_back(command);
    }
  }
  return commands;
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

const ClientReach& ExposureMeter::client_reach() {
  if (!client_reach_) {
    client_reach_.emplace(*runner_.subjects()[subject_].target, clients_, runner_.timeout());
  }
  return *client_reach_;
}

Reach ExposureMeter::of_crash(const Finding& finding) {
  const TargetFacts& facts = runner_.subjects()[subject_].facts();
  Case trigger = finding.evidence.shown_by.content;
  const auto crashes = [&](const Case& source) {
    return runner_.run(source, kCarefully, Comparison{subject_}).has_failure();
  };
  if (const std::optional<Case> plain = rebuilt_with_pfadd(trigger);
      plain && *plain != trigger && crashes(*plain)) {
    trigger = *plain;
  }
  // A case that sets no limit may still owe its crash to the one in the configuration.
  if (!sets_sparse_limit(trigger) && facts.sparse_limit != hll::kDefaultSparseLimit &&
      facts.features.has(Feature::sparse_limit) && is_valid_data(finding.signature.input)) {
    Case by_default = trigger;
    by_default.steps.insert(by_default.steps.begin(), set_sparse_limit(hll::kDefaultSparseLimit));
    if (!crashes(by_default)) {
      trigger = with_sparse_limit(by_default, facts.sparse_limit);
    }
  }
  // A valid value needs no SET: a restart or a replica brings it in the same way.
  const bool stores = !is_valid_data(finding.signature.input) &&
                      std::ranges::any_of(trigger.steps, [](const Step& step) {
                        return step.size() > 2 && step.back().bytes().starts_with(hll::kMagic) &&
                               !is_pf_command({step[0].bytes()});
                      });
  if (!sets_sparse_limit(trigger)) {
    return client_reach().of_crash(trigger, {commands_of(trigger)}, stores);
  }
  const LimitRange range = measure_limit_range(runner_, subject_, trigger, finding.signature);
  trigger = range.without_stored_value.value_or(trigger);
  Reach reach{{commands_of(trigger), {"hll-sparse-max-bytes " + range.text()}, range.holds_own}};
  if (range.holds_own) {
    reach = client_reach().of_crash(trigger, reach.needs, stores && !range.without_stored_value);
  }
  reach.remedies = {keeping_the_limit(runner_, subject_, trigger, range)};
  return reach;
}

ExposureMeter::Measured ExposureMeter::of_way_past_acl(const Finding& finding) {
  const std::string command =
      finding.signature.command.substr(0, finding.signature.command.find(' '));
  Measured measured{client_reach().of_way_past_acl(command)};
  PastAcl seen;
  try {
    seen = try_past_acl(*runner_.subjects()[subject_].target, command, runner_.timeout());
  } catch (const Mismatch&) {
    return measured;  // the finding's own title says what is known
  }
  if (!seen.text().empty()) {
    const bool is_harmless = !seen.reads && !seen.changes;
    const bool is_published = command == "PFMERGE" && seen.needs_lone_key && is_harmless;
    const bool says_its_limit = is_harmless && measured.reach.needs.is_reachable;
    measured.title = fmt::format("{} lets a user {} outside its ACL{}{}", command, seen.text(),
                                 says_its_limit ? ", but read or change no set" : "",
                                 is_published ? kLoneKeyFix : "");
  }
  return measured;
}

void ExposureMeter::measure(Finding& finding) {
  const std::lock_guard turn(turn_);
  const Signature& signature = finding.signature;
  const bool can_be_tried =
      !runner_.subjects()[subject_].target->is_shared() && finding.evidence.confirmed;
  if (!is_dangerous(signature) || finding.needs) {
    return;
  }
  const std::string key = finding.id + "\n" + to_text(finding.evidence.shown_by.content);
  if (!measured_.contains(key)) {
    Measured measured;  // what cannot be tried is taken to be in reach
    if (can_be_tried && signature.field == kPastAclField) {
      measured = of_way_past_acl(finding);
    } else if (can_be_tried && signature.kind == Kind::crash && finding.evidence.has_case()) {
      measured.reach = of_crash(finding);
    } else if (finding.evidence.has_case()) {
      measured.reach.needs.commands = commands_of(finding.evidence.shown_by.content);
    } else if (!signature.command.empty()) {
      measured.reach.needs.commands = {signature.command};
    }
    measured_[key] = std::move(measured);
  }
  const auto& [reach, title] = measured_[key];
  finding.title = title.empty() ? finding.title : title;
  finding.needs = reach.needs;
  add_needs_of(finding.evidence.shown_by.content.circumstances, *finding.needs);
  finding.remedies = reach.remedies;
  if (!reach.users.empty()) {
    finding.remarks.push_back({"reached_by", reach.users, reach.users});
  }
  finding.severity = severity_of(finding);
}

}  // namespace hllcheck::conformance
