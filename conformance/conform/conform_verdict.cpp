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
  const char* const is_new = report.known.empty() ? "" : "new ";
  if (!report.findings.empty()) {
    const std::size_t problems = causes_in(report.findings).size();
    const std::string worst = as_sentence(full_title(report.findings.front()));
    const std::string broken =
        failed.empty() ? ""
                       : fmt::format(", which {} {}", problems == 1 ? "breaks" : "break",
                                     counted(failed.size(), "requirement"));
    return fmt::format("found {}{}. {}{}", counted(problems, is_new + std::string("problem")),
                       broken, problems == 1 ? "" : "The worst: ", worst);
  }
  if (!report.gaps.empty() && report.counts.at("passed") + report.counts.at("failed") == 0) {
    return "incomplete. No requirement was tested.";
  }
  if (!report.gaps.empty()) {
    return fmt::format("incomplete. No {}failure was found, but some checks could not run.",
                       is_new);
  }
  std::vector<std::string> totals{counted(report.counts.at("passed"), "requirement") + " passed"};
  for (const auto& [result, words] :
       {std::pair("failed", "failed because of known bugs, which do not affect the exit status"),
        {"not_supported", "not supported"},
        {"not_tested", "not tested"}}) {
    if (const std::uint64_t count = report.counts.at(result); count > 0) {
      totals.push_back(fmt::format("{} {}", count, words));
    }
  }
  return fmt::format("no {}failures: {}.", is_new, joined(totals, ", "));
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
                                fmt::format("Level {}, {}", number_of(level), name(level)),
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
