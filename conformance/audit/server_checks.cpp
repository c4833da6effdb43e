#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conformance/audit/parts.hpp"
#include "conformance/audit/upgrade/change.hpp"
#include "conformance/spec/catalogue.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::conformance {
namespace {

// They mostly wait.
constexpr std::size_t kScenariosAtOnce = 4;

std::vector<const Requirement*> server_requirements() {
  auto all = select_requirements(std::vector<std::string>{"protocol", "server"});
  std::erase_if(all, [](const Requirement* one) { return one->topic == kCircumstancesTopic; });
  return all;
}

Finding titled(const Outcome& outcome, const Requirement& requirement, const std::string& who) {
  Finding finding = *outcome.finding;
  if (finding.signature.field == kPastAclField) {
    finding.title = fmt::format("{} lets a user reach keys outside its ACL key patterns on {}",
                                finding.signature.command, who);
  } else {
    finding.title =
        finding.signature.is_fatal()
            ? fmt::format("A check of this rule brings down {}: {}", who, requirement.sentence)
            : fmt::format("This rule does not hold on {}: {}", who, requirement.sentence);
  }
  return finding;
}

Presence presence_on(const Outcome& outcome) {
  return outcome.was_tested() ? Presence::absent : Presence::unknown;
}

// Says whether the two differ. A side that was not tested does not differ from one that was.
bool compare_outcomes(const Requirement& requirement, const RequirementOutcome& from,
                      const RequirementOutcome& to, Move& move) {
  if (to.finding && from.finding && is_same_bug(from.finding->signature, to.finding->signature)) {
    if (to.older_profile == nullptr) {  // else both do what Redis did at the time
      record_finding(move, titled(to, requirement, "both versions"), kOnBoth);
    }
    return false;
  }
  if (to.finding) {
    Finding finding = titled(to, requirement, move.candidate.role);
    if (from.was_tested()) {
      finding.expected = {move.today.name, from.finding ? from.detail : finding.expected.what};
    }
    const bool only_fails_otherwise = from.finding && !is_dangerous(finding.signature);
    if (from.was_tested() || to.older_profile == nullptr) {
      record_finding(move, std::move(finding),
                     only_fails_otherwise ? kOnNeither : seen_on(true, presence_on(from)));
    }
    return from.was_tested();
  }
  if (from.finding && (to.was_tested() || is_dangerous(from.finding->signature))) {
    Finding finding = titled(from, requirement, move.today.role);
    finding.expected.who = to.was_tested() ? move.candidate.name : finding.expected.who;
    // Clients may rely on what an older Redis did by design.
    const bool is_new_rule = from.older_profile != nullptr && to.was_tested();
    if (is_new_rule) {
      finding.title = fmt::format("New in {}: {}", move.candidate.role, requirement.sentence);
      std::swap(finding.expected, finding.actual);
      finding.targets.clear();
    }
    record_finding(move, std::move(finding),
                   is_new_rule ? kOnNeither : seen_on(false, presence_on(to)));
    return to.was_tested();
  }
  if (from.result == Result::passed && to.result == Result::not_supported) {
    move.report.add_note(fmt::format("{} lacks what {} needs, although {} has it: {}.",
                                     move.candidate.role, requirement.id, move.today.role,
                                     to.detail));
  }
  return false;
}

}  // namespace

ServerOutcomes run_server_checks(const CaseRunner& runner, std::uint64_t seed) {
  const std::vector<const Requirement*> requirements = server_requirements();
  const std::vector<Subject>& subjects = runner.subjects();
  ServerOutcomes outcomes(subjects.size(), std::vector<RequirementOutcome>(requirements.size()));
  const bool all_ours =
      std::ranges::all_of(subjects, [](const Subject& one) { return one.facts().is_ours; });
  in_parallel(subjects.size() * requirements.size(), all_ours ? kScenariosAtOnce : 1,
              [&](std::size_t task) {
                const std::size_t subject = task % subjects.size();
                const std::size_t place = task / subjects.size();
                outcomes[subject][place] =
                    check_requirement(*requirements[place], subjects[subject],
                                      hll::newest_profile(), {seed}, runner.timeout());
              });
  return outcomes;
}

std::vector<std::string> prefer_tested(std::vector<RequirementOutcome>& outcomes,
                                       std::span<const RequirementOutcome> preferred) {
  const std::vector<const Requirement*> requirements = server_requirements();
  std::vector<std::string> ids;
  for (std::size_t place = 0; place < requirements.size(); ++place) {
    if (preferred[place].was_tested() || preferred[place].is_gap) {
      outcomes[place] = preferred[place];
      ids.push_back(requirements[place]->id);
    }
  }
  return ids;
}

void compare_server_checks(const ServerOutcomes& outcomes, Move& move) {
  const std::vector<const Requirement*> requirements = server_requirements();
  Omissions omissions;
  std::size_t compared = 0;
  bool any_differs = false;
  bool any_untested = false;
  for (std::size_t place = 0; place < requirements.size(); ++place) {
    const RequirementOutcome& from = outcomes[kFrom][place];
    const RequirementOutcome& to = outcomes[move.to][place];
    for (const std::size_t subject : {kFrom, move.to}) {
      Results aside = outcomes[subject][place].aside;
      for (Finding& once : std::exchange(aside.findings, {})) {
        record_finding(move, std::move(once),
                       seen_on(subject != kFrom, presence_on(subject == kFrom ? to : from)));
      }
      move.report.take_in(std::move(aside));
    }
    omissions.add(requirements[place]->id, "",
                  from.is_gap || to.result != Result::not_tested ? from : to);
    any_untested = any_untested || from.result == Result::not_tested ||
                   to.result == Result::not_tested || from.was_tested() != to.was_tested();
    compared += from.was_tested() && to.was_tested() ? 1U : 0U;
    any_differs = compare_outcomes(*requirements[place], from, to, move) || any_differs;
  }
  omissions.move_to(move.report, "server-level check");
  const Sameness otherwise =
      any_untested || compared == 0 ? Sameness::unknown : Sameness::unchanged;
  move.report.verdict.push_back(
      answer_of("server", "Scripts, ACL, replicas", any_differs ? Sameness::changed : otherwise,
                fmt::format("{} of {} checks compared", compared, requirements.size())));
}

}  // namespace hllcheck::conformance
