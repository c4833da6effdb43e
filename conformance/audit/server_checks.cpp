#include "conformance/audit/server_checks.hpp"

#include <fmt/format.h>

#include <map>

#include "conformance/audit/interpret.hpp"
#include "conformance/conform/examine.hpp"
#include "harness/base/text.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

// They mostly wait.
constexpr std::size_t kScenariosAtOnce = 4;

void take_failure_of_to(Report& report, const Requirement& requirement,
                        const std::string& from_name, const Grade& from, Finding finding) {
  const bool is_shared = from.finding && from.finding->actual.what == finding.actual.what;
  if (is_shared && !finding.older_profile.empty()) {
    return;  // both do what Redis did at the time
  }
  finding.title =
      (is_shared ? "Neither meets this: " : "TO does not meet this: ") + requirement.sentence;
  if (is_shared && !finding.signature.is_fatal()) {
    finding.severity = Severity::info;
    finding.targets.insert(finding.targets.begin(), from_name);
    finding.actual.who = "both";
    report.quirks.push_back(std::move(finding));
    return;
  }
  finding.change = is_shared ? Change::remains
                             : (from.result == Result::passed ? Change::breaks : Change::changes);
  if (!is_shared && from.result <= Result::failed) {
    finding.expected = {from_name,
                        from.finding ? from.finding->actual.what : finding.expected.what};
  }
  report.findings.push_back(std::move(finding));
}

void compare_grades(Report& report, const Requirement& requirement, const Bench& bench, Grade from,
                    Grade to) {
  const std::string& from_name = bench.subjects()[kFrom].facts().name;
  const std::string& to_name = bench.subjects()[kTo].facts().name;
  if (to.finding) {
    take_failure_of_to(report, requirement, from_name, from, std::move(*to.finding));
  } else if (from.finding && to.result == Result::passed) {
    // Clients may rely on what an older Redis did by design, so that is no pure fix.
    Finding& finding = *from.finding;
    const bool is_fix = finding.older_profile.empty();
    finding.title = "New in TO: " + requirement.sentence;
    finding.change = is_fix ? Change::fixes : Change::changes;
    finding.severity = is_fix ? Severity::info : Severity::medium;
    finding.expected.who = to_name;
    if (!is_fix) {
      std::swap(finding.expected, finding.actual);
      finding.targets.clear();
    }
    report.findings.push_back(std::move(finding));
  } else if (from.result == Result::passed && to.result == Result::not_supported) {
    report.findings.push_back({.signature = {Kind::reply},
                               .title = "TO does not support this: " + requirement.sentence,
                               .severity = Severity::low,
                               .change = Change::changes,
                               .expected = {from_name, "passed"},
                               .actual = {to_name, to.detail},
                               .given_id = requirement.id});
  }
}

}  // namespace

Report compare_server_checks(const Bench& bench, std::uint64_t seed) {
  const std::vector<const Requirement*> requirements =
      select_requirements(std::vector<std::string>{"protocol", "server"});
  std::vector<Grade> grades(2 * requirements.size());
  const bool all_ours =
      bench.subjects()[kFrom].facts().is_ours && bench.subjects()[kTo].facts().is_ours;
  in_parallel(grades.size(), all_ours ? kScenariosAtOnce : 1, [&](std::size_t task) {
    grades[task] = examine(*requirements[task / 2], *bench.subjects()[task % 2].target,
                           hll::newest_profile(), {seed}, bench.timeout());
  });

  Report report;
  std::size_t compared = 0;
  std::map<std::string, std::vector<std::string>> gaps;
  for (std::size_t i = 0; i < requirements.size(); ++i) {
    Grade& from = grades[2 * i + kFrom];
    Grade& to = grades[2 * i + kTo];
    if (from.result == Result::not_tested || to.result == Result::not_tested) {
      gaps[(from.result == Result::not_tested ? from : to).detail].push_back(requirements[i]->id);
    }
    compared += from.result <= Result::failed && to.result <= Result::failed ? 1U : 0U;
    compare_grades(report, *requirements[i], bench, std::move(from), std::move(to));
  }
  for (const auto& [why, ids] : gaps) {
    report.not_tested.push_back(fmt::format("{}: {} ({}).",
                                            counted(ids.size(), "server-level check"), why,
                                            abridged(joined(ids, ", "), 120)));
  }
  const bool changed =
      std::any_of(report.findings.begin(), report.findings.end(),
                  [](const Finding& one) { return one.change != Change::remains; });
  const char* without_change = gaps.empty() && compared > 0 ? "unchanged" : "unknown";
  report.verdict = {{"server", "Scripts, ACL, replicas", changed ? "changed" : without_change,
                     fmt::format("{} of {} checks compared", compared, requirements.size()),
                     !changed && gaps.empty() && compared > 0}};
  return report;
}

}  // namespace hllcheck
