#include "conformance/audit/server_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conformance/audit/classify.hpp"
#include "conformance/spec/catalogue.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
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

// Says whether the two differ. A side that was not tested does not differ from one that was.
bool compare_outcomes(const Requirement& requirement, const RequirementOutcome& from,
                      const RequirementOutcome& to, std::span<const Subject> subjects, Move& move) {
  const Subject& old_one = subjects[kFrom];
  const Subject& new_one = subjects[move.to];
  if (to.finding && from.finding && from.finding->signature == to.finding->signature &&
      from.detail == to.detail) {
    if (to.older_profile == nullptr) {  // else both do what Redis did at the time
      add_shared(move, titled(to, requirement, "both versions"), subjects);
    }
    return false;
  }
  if (to.finding) {
    Finding finding = titled(to, requirement, new_one.role);
    if (from.was_tested()) {
      finding.expected = {old_one.facts().name, from.finding ? from.detail : finding.expected.what};
      add_with_change(move, std::move(finding), from.finding ? Change::changes : Change::breaks);
      return true;
    }
    finding.remarks.push_back(
        {"untested_on", old_one.facts().name, "it was not tried on " + old_one.role});
    if (is_dangerous(finding.signature)) {
      add_with_change(move, std::move(finding), Change::remains);
    } else if (to.older_profile == nullptr) {
      move.report.warnings.push_back(std::move(finding));
    }
    return false;
  }
  if (from.finding && to.result == Result::passed) {
    Finding finding = titled(from, requirement, old_one.role);
    finding.expected.who = new_one.facts().name;
    if (from.older_profile != nullptr) {  // clients may rely on what an older Redis did by design
      finding.title = fmt::format("New in {}: {}", new_one.role, requirement.sentence);
      std::swap(finding.expected, finding.actual);
      finding.targets.clear();
    }
    add_with_change(move, std::move(finding),
                    from.older_profile != nullptr ? Change::changes : Change::fixes);
    return true;
  }
  if (from.result == Result::passed && to.result == Result::not_supported) {
    move.report.add_note(fmt::format("{} lacks what {} needs, although {} has it: {}.",
                                     new_one.role, requirement.id, old_one.role, to.detail));
  }
  return false;
}

}  // namespace

ServerOutcomes run_server_checks(const CaseRunner& runner, std::uint64_t seed) {
  const std::vector<const Requirement*> requirements = server_requirements();
  const std::vector<Subject>& subjects = runner.subjects();
  ServerOutcomes outcomes(subjects.size(), std::vector<RequirementOutcome>(requirements.size()));
  const bool all_ours = std::all_of(subjects.begin(), subjects.end(),
                                    [](const Subject& one) { return one.facts().is_ours; });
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

void compare_server_checks(const ServerOutcomes& outcomes, std::span<const Subject> subjects,
                           Move& move) {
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
        add_with_change(move, std::move(once), subject == kFrom ? Change::fixes : Change::changes);
      }
      move.report.take_in(std::move(aside));
    }
    omissions.add(requirements[place]->id, "",
                  from.is_gap || to.result != Result::not_tested ? from : to);
    any_untested = any_untested || from.result == Result::not_tested ||
                   to.result == Result::not_tested || from.was_tested() != to.was_tested();
    compared += from.was_tested() && to.was_tested() ? 1U : 0U;
    any_differs = compare_outcomes(*requirements[place], from, to, subjects, move) || any_differs;
  }
  omissions.move_to(move.report, "server-level check");
  const Sameness otherwise =
      any_untested || compared == 0 ? Sameness::unknown : Sameness::unchanged;
  move.report.verdict.push_back(
      answer_of("server", "Scripts, ACL, replicas", any_differs ? Sameness::changed : otherwise,
                fmt::format("{} of {} checks compared", compared, requirements.size())));
}

}  // namespace hllcheck
