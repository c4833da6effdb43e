#include <fmt/format.h>

#include "conformance/conform/conform.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report_parts.hpp"

namespace hllcheck::conformance {
namespace {

// Each group lists the places of targets whose results are all the same.
std::vector<std::vector<std::size_t>> alike_targets(const Report& report) {
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t target = 0; target < report.targets.size(); ++target) {
    const std::span<const CheckResult> own = checks_of(report, target);
    const auto group = std::ranges::find_if(groups, [&](const auto& members) {
      return std::equal(
          own.begin(), own.end(), checks_of(report, members.front()).begin(),
          [](const CheckResult& a, const CheckResult& b) { return a.result == b.result; });
    });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(target);
  }
  return groups;
}

// One line for all that was not run, with each reason once.
std::string folded(std::span<const CheckResult> checks, Result result) {
  std::map<std::string, std::size_t> reasons;
  std::size_t total = 0;
  for (const CheckResult& check : checks) {
    if (check.result == result) {
      ++reasons[check.detail];
      ++total;
    }
  }
  std::vector<std::string> parts;
  for (const auto& [reason, count] : reasons) {
    parts.push_back(reasons.size() == 1 ? reason : fmt::format("{} ({})", reason, count));
  }
  return total == 0 ? "" : fmt::format("{} {}: {}", total, name(result), joined(parts, "; "));
}

// As the specification has them.
void print_each_check(Page& page, const Report& report) {
  for (const Level level : levels_of(report)) {
    const std::optional<LevelResult> result = level_result(report.checks, level);
    if (!result) {
      continue;
    }
    page.heading(fmt::format("Level {}, {}: {}", number_of(level), name(level),
                             result->full_verdict().text));
    std::vector<CheckResult> checks = report.checks;
    std::erase_if(checks, [&](const CheckResult& check) { return check.level != name(level); });
    for (const CheckResult& check : checks) {
      if (check.result > Result::failed) {
        continue;
      }
      const bool has_remark = check.result == Result::passed && !check.detail.empty();
      page.line(2, {{fmt::format("{:<8}", name(check.result)), tone_of(check.result)},
                    fmt::format("{:<33} ", check.id),
                    {check.sentence + (has_remark ? " (" + check.detail + ")" : ""),
                     check.result == Result::failed ? Tone::plain : Tone::faint}});
    }
    page.paragraph(2, {folded(checks, Result::not_tested), Tone::warn});
    page.paragraph(2, {folded(checks, Result::not_supported), Tone::faint});
  }
}

}  // namespace

void add_matrix(Report& report) {
  if (report.targets.size() < 2) {
    return;
  }
  const std::vector<std::vector<std::size_t>> groups = alike_targets(report);
  Table legend{"Targets with the same results", {"group", "targets"}};
  Table levels{"Levels", {"level"}};
  for (const std::vector<std::size_t>& members : groups) {
    std::vector<std::string> names;
    for (const std::size_t member : members) {
      names.push_back(report.targets[member].name);
    }
    levels.columns.push_back(fmt::format("group {}", levels.columns.size()));
    legend.rows.push_back({levels.columns.back(), joined(names, ", ")});
  }
  for (const Level level : levels_of(report)) {
    Row row{fmt::format("{}. {}", number_of(level), name(level))};
    for (const std::vector<std::size_t>& members : groups) {
      if (const auto result = level_result(checks_of(report, members.front()), level)) {
        row.push_back(result->full_verdict());
      }
    }
    if (row.size() > 1) {
      levels.rows.push_back(std::move(row));
    }
  }
  Table matrix{"Requirements that at least one target fails", levels.columns};
  matrix.columns.front() = "requirement";
  for (std::size_t place = 0; place < checks_of(report, 0).size(); ++place) {
    Row row{report.checks[place].id};
    bool some_fail = false;
    for (const std::vector<std::size_t>& members : groups) {
      const Result result = checks_of(report, members.front())[place].result;
      row.emplace_back(std::string(name(result)), tone_of(result));
      some_fail = some_fail || result == Result::failed;
    }
    if (some_fail) {
      matrix.rows.push_back(std::move(row));
    }
  }
  report.tables = {std::move(legend), std::move(levels)};
  if (!matrix.rows.empty()) {
    report.tables.push_back(std::move(matrix));
  }
}

Json conform_json(const Report& report) {
  Json json = to_json(report);
  for (std::size_t target = 0; target < report.targets.size(); ++target) {
    for (const Level level : levels_of(report)) {
      const LevelResult result =
          level_result(checks_of(report, target), level).value_or(LevelResult{});
      json["targets"][target]["levels"][std::string(name(level))] = result.verdict().text;
      json["targets"][target]["level_counts"][std::string(name(level))] = {
          {"passed", result.passed}, {"requirements", result.requirements}};
    }
  }
  return json;
}

void print_conform(Page& page, const Report& report) {
  const ReportParts parts(report, page);
  page.add(joined({parts.verdict(), parts.tables(), parts.findings("Failures"), parts.targets()}));
  if (report.targets.size() == 1) {
    print_each_check(page, report);
  }
  page.add(parts.remarks());
  page.blank();
  page.line(
      0, {{fmt::format("Finished in {:.1f} s, seed {}.", report.seconds, report.seed.value_or(0)),
           Tone::faint}});
}

}  // namespace hllcheck::conformance
