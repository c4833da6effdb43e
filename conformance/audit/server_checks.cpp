#include <fmt/format.h>

#include "conformance/audit/parts.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/system/parallel.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::conformance {
namespace {

// Scenarios mostly wait, so several run at once.
constexpr std::size_t kScenariosAtOnce = 4;

std::vector<const Check*> server_requirements() {
  auto all = redis_checks().select(std::vector<std::string>{"protocol", "server"});
  std::erase_if(all, [](const Check* one) { return one->topic == kCircumstancesTopic; });
  return all;
}

Finding titled(const Outcome& outcome, const Check& requirement, const std::string& who) {
  Finding finding = *outcome.finding;
  if (finding.signature.field == kPastAclField) {
    finding.title = fmt::format("{} lets a user reach keys outside its ACL key patterns on {}",
                                finding.signature.command, who);
  } else {
    finding.title =
        finding.signature.is_fatal()
            ? fmt::format(
                  "{} {} {} during the check {}",
                  finding.signature.command.empty() ? "A command" : finding.signature.command,
                  finding.signature.kind == Kind::hang ? "hangs" : "crashes", who, requirement.id)
            : fmt::format("{} on {}", unmet_requirement(requirement.sentence), who);
  }
  return finding;
}

Presence presence_on(const Outcome& outcome) {
  return outcome.was_tested() ? Presence::absent : Presence::unknown;
}

// Returns whether the two differ. A version that was not tested never counts as different.
bool compare_outcomes(const Check& requirement, const CheckOutcome& from, const CheckOutcome& to,
                      Upgrade& upgrade) {
  if (to.finding && from.finding && fail_alike(*from.finding, *to.finding)) {
    if (to.older_profile == nullptr) {  // else both do what Redis did at the time
      record_finding(upgrade, titled(to, requirement, "both versions"), kOnBoth);
    }
    return false;
  }
  if (to.finding) {
    Finding finding = titled(to, requirement, upgrade.new_version.role);
    if (from.was_tested()) {
      finding.expected = {upgrade.old_version.name,
                          from.finding ? from.detail : finding.expected.what};
    }
    const bool both_fail_differently = from.finding && !is_dangerous(finding.signature);
    if (from.was_tested() || to.older_profile == nullptr) {
      record_finding(upgrade, std::move(finding),
                     both_fail_differently ? kOnNeither : seen_on(true, presence_on(from)));
    }
    return from.was_tested();
  }
  if (from.finding && (to.was_tested() || is_dangerous(from.finding->signature))) {
    Finding finding = titled(from, requirement, upgrade.old_version.role);
    finding.expected.who = to.was_tested() ? upgrade.new_version.name : finding.expected.who;
    // Clients may rely on what an older Redis did by design.
    const bool is_new_rule = from.older_profile != nullptr && to.was_tested();
    if (is_new_rule) {
      finding.title =
          fmt::format("New behaviour in {}: {}", upgrade.new_version.role, requirement.sentence);
      std::swap(finding.expected, finding.actual);
      finding.targets.clear();
    }
    record_finding(upgrade, std::move(finding),
                   is_new_rule ? kOnNeither : seen_on(false, presence_on(to)));
    return to.was_tested();
  }
  if (from.shown() == Result::passed && to.shown() == Result::not_supported) {
    upgrade.report.add_note(
        fmt::format("{} does not support a feature that the check {} uses, although {} does: {}.",
                    upgrade.new_version.role, requirement.id, upgrade.old_version.role, to.detail));
  }
  return false;
}

}  // namespace

ServerOutcomes run_server_checks(const CaseRunner& runner, const RunContext& context) {
  const std::vector<const Check*> requirements = server_requirements();
  const std::vector<Subject>& subjects = runner.subjects();
  const CheckOutcome not_run{Outcome::error("the audit stopped before this check")};
  ServerOutcomes outcomes(subjects.size(), std::vector(requirements.size(), not_run));
  in_parallel(
      subjects.size() * requirements.size(), runner.jobs(kScenariosAtOnce), [&](std::size_t task) {
        const Subject& subject = subjects[task % subjects.size()];
        const std::size_t i = task / subjects.size();
        TargetState state;
        outcomes[task % subjects.size()][i] = run_check(
            *requirements[i], {subject.target->clone(), &hll::newest_profile(), subject.role},
            {{context.timeout, context.seed}}, state);
      });
  return outcomes;
}

std::vector<std::string> prefer_tested(std::vector<CheckOutcome>& outcomes,
                                       std::span<const CheckOutcome> preferred) {
  const std::vector<const Check*> requirements = server_requirements();
  std::vector<std::string> ids;
  for (std::size_t i = 0; i < requirements.size(); ++i) {
    if (preferred[i].was_tested() || preferred[i].is_gap()) {
      outcomes[i] = preferred[i];
      ids.push_back(requirements[i]->id);
    }
  }
  return ids;
}

void compare_server_checks(const ServerOutcomes& outcomes, Upgrade& upgrade) {
  const std::vector<const Check*> requirements = server_requirements();
  Omissions omissions;
  std::size_t compared = 0;
  bool any_differs = false;
  bool any_untested = false;
  for (std::size_t i = 0; i < requirements.size(); ++i) {
    const CheckOutcome& from = outcomes[kFrom][i];
    const CheckOutcome& to = outcomes[kTo][i];
    for (const std::size_t subject : {kFrom, kTo}) {
      Results aside = outcomes[subject][i].aside;
      for (Finding& once : std::exchange(aside.findings, {})) {
        record_finding(upgrade, std::move(once),
                       seen_on(subject != kFrom, presence_on(subject == kFrom ? to : from)));
      }
      upgrade.report.take_in(std::move(aside));
    }
    omissions.add(requirements[i]->id, "",
                  from.is_gap() || to.shown() != Result::not_tested ? from : to);
    any_untested = any_untested || from.shown() == Result::not_tested ||
                   to.shown() == Result::not_tested || from.was_tested() != to.was_tested();
    compared += from.was_tested() && to.was_tested() ? 1U : 0U;
    any_differs = compare_outcomes(*requirements[i], from, to, upgrade) || any_differs;
  }
  omissions.move_to(upgrade.report, "server-level check");
  upgrade.report.verdict.push_back(
      answer_of("server", "Scripts, ACL, replicas", any_differs, !any_untested && compared > 0,
                fmt::format("{} of {} checks compared", compared, requirements.size())));
}

}  // namespace hllcheck::conformance
