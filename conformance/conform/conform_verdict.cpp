#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/conform/conform.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

void note_unexpected_passes(Report& report, const Baseline& baseline) {
  for (const CheckResult& check : report.checks) {
    const auto lists_it = [&](const BaselineEntry& entry) {
      return is_of_check(entry.id, check.id) && names_target(entry, check.target);
    };
    if (check.result == Result::passed && std::ranges::any_of(baseline, lists_it)) {
      report.unexpected_passes.emplace_back(check.id, check.target);
    }
  }
}

std::string conform_headline(const Report& report) {
  std::set<std::string> failed;
  for (const Finding& finding : report.findings) {
    for (const Catalogue* catalogue : {&redis_checks(), &generic_checks()}) {
      for (const Check* check : catalogue->select({}, true)) {
        if (is_of_check(finding.id, check->id)) {
          failed.insert(check->id);
        }
      }
    }
  }
  const std::string known = report.known.empty() ? "" : ", beyond those that are known";
  if (!report.findings.empty()) {
    const std::size_t causes = causes_in(report.findings).size();
    const Finding& worst = report.findings.front();
    if (failed.empty() || (report.findings.size() == 1 && !worst.remedies.empty())) {
      return fmt::format(
          "{}. That is {}{}.", full_title(worst),
          causes == 1 ? "the only cause of failure" : "one of " + counted(causes, "cause"), known);
    }
    const bool leads_with_it = worst.signature.is_failure();
    return fmt::format("{}{} {} not met{}{}.", leads_with_it ? full_title(worst) + ". " : "",
                       counted(failed.size(), "requirement"), failed.size() == 1 ? "is" : "are",
                       causes < failed.size() ? ", through " + counted(causes, "cause") : "",
                       known);
  }
  if (!report.gaps.empty()) {
    return "no failure was found, but the check could not be made in full.";
  }
  return fmt::format("no requirement fails{}: {} passed, {} not supported, {} not tested.", known,
                     report.counts.at("passed"), report.counts.at("not_supported"),
                     report.counts.at("not_tested"));
}

void word_conform_verdict(Report& report) {
  std::map<Result, std::size_t> totals;
  for (const CheckResult& check : report.checks) {
    ++totals[check.result];
  }
  report.counts.insert({{"passed", totals[Result::passed]},
                        {"failed", totals[Result::failed]},
                        {"not_supported", totals[Result::not_supported]},
                        {"not_tested", totals[Result::not_tested]}});
  report.headline = conform_headline(report);
  for (const Level level : report.targets.size() == 1 ? levels_of(report) : std::vector<Level>()) {
    if (const std::optional<LevelResult> result = level_result(report.checks, level)) {
      report.verdict.push_back({std::string(name(level)),
                                fmt::format("{}. {}", number_of(level), name(level)),
                                result->verdict().text, result->tally, result->verdict().tone});
    }
  }
}

}  // namespace

void add_conform_verdict(Report& report, const Baseline& baseline) {
  add_matrix(report);
  note_unexpected_passes(report, baseline);
  word_conform_verdict(report);
}

}  // namespace hllcheck::conformance
