#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <set>

#include "fuzz/campaign/campaign.hpp"
#include "harness/base/text.hpp"
#include "harness/report/report_parts.hpp"
#include "harness/triage/advisories.hpp"

namespace hllcheck::fuzz {
namespace {

std::uint64_t rate_of(const Effort& effort) {
  return static_cast<std::uint64_t>(static_cast<double>(effort.tally.inputs) /
                                    std::max(effort.seconds, 0.001));
}

double percent(std::size_t part, std::size_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<std::size_t>(whole, 1));
}

Row coverage_row(const char* what, std::size_t total, const std::vector<std::size_t>& missed) {
  return {what, fmt::format("{} of {}", total - missed.size(), total),
          fmt::format("{:.1f}%", percent(total - missed.size(), total)), as_ranges(missed)};
}

Json share_json(std::size_t total, const std::vector<std::size_t>& missed) {
  return {{"covered", total - missed.size()}, {"total", total}, {"missed", missed}};
}

Json shares_json(const FileCoverage& file) {
  return {{"lines", share_json(file.lines, file.missed_lines)},
          {"branches", share_json(file.branches, file.missed_branches)}};
}

Json coverage_json(const Coverage& coverage) {
  Json json;
  for (const FileCoverage& file : coverage.files) {
    json["files"].emplace_back(Json{{"name", file.name}}).update(shares_json(file));
  }
  json.update(shares_json(coverage.total));
  return json;
}

void describe_change(Campaign& campaign) {
  Report& report = campaign.report;
  for (const ChangedFile& file : campaign.changed_files.value_or(std::vector<ChangedFile>())) {
    Table table{"Changed lines of " + printable(file.name), {"status", "count", "line numbers"}};
    for (const auto& [words, lines] : {std::pair("executed", &file.ran),
                                       {"not executed", &file.not_run},
                                       {"not compiled", &file.not_compiled}}) {
      table.rows.push_back({words, grouped(lines->size()), as_ranges(*lines)});
    }
    report.tables.push_back(std::move(table));
  }
}

// A header-only library may have dozens of files, which then share one table.
std::vector<Table> coverage_tables(const Coverage& coverage) {
  constexpr std::size_t kMostTables = 3;
  if (coverage.files.size() <= kMostTables) {
    return mapped(coverage.files, [](const FileCoverage& file) {
      return Table{"Coverage of " + file.name,
                   {"kind", "covered", "percent", "not covered at lines"},
                   {coverage_row("lines", file.lines, file.missed_lines),
                    coverage_row("branches", file.branches, file.missed_branches)}};
    });
  }
  Table lines{"Line coverage", {"file", "lines covered", "percent", "lines not covered"}};
  for (const FileCoverage& file : coverage.files) {
    lines.rows.push_back(coverage_row(file.name.c_str(), file.lines, file.missed_lines));
  }
  lines.rows.push_back(
      coverage_row("all files", coverage.total.lines, coverage.total.missed_lines));
  lines.rows.back().back() = "";
  return {lines};
}

void describe_effort(Campaign& campaign) {
  describe_change(campaign);
  Table effort{
      fmt::format(
          "Fuzz targets ({}, {})", name(campaign.engine),
          campaign.in_process || campaign.report.targets.empty() ? "in process" : "out of process"),
      {"name", "inputs run", "inputs per second", "inputs in corpus", "peak memory (MB)"}};
  for (const Effort& one : campaign.efforts) {
    effort.rows.push_back({std::string(one.target->name), grouped(one.tally.inputs),
                           grouped(rate_of(one)), grouped(one.corpus_size),
                           grouped(one.tally.peak_kilobytes / 1024)});
  }
  campaign.report.tables.push_back(std::move(effort));
  if (campaign.coverage.empty()) {
    return;
  }
  const Coverage& last = campaign.coverage.back().coverage;
  extend(campaign.report.tables, coverage_tables(last));
  Plot plot{.title = "Coverage over time",
            .x_label = "seconds",
            .y_label = "% covered",
            .curves = {{"lines"}, {"branches"}}};
  for (const auto& [seconds, coverage] : campaign.coverage) {
    const FileCoverage& all = coverage.total;
    plot.curves[0].points.emplace_back(seconds, percent(all.covered_lines(), all.lines));
    plot.curves[1].points.emplace_back(seconds, percent(all.covered_branches(), all.branches));
  }
  campaign.report.plots.push_back(std::move(plot));
}

void note_missing_coverage(Campaign& campaign) {
  std::vector<std::string>& not_tested = campaign.report.not_tested;
  if (campaign.has_hung_for_coverage) {
    not_tested.emplace_back(
        "Code coverage of the complete corpus: the measurement stopped because an input hangs the "
        "code.");
  } else if (campaign.in_process && campaign.coverage.empty()) {
    not_tested.emplace_back(
        campaign.has_sources ? "Code coverage: measuring it needs llvm-cov and llvm-profdata of "
                               "the same version as Clang. On Debian, install the package llvm, or "
                               "llvm-N for clang-N."
                             : "Code coverage: hllcheck measures it only in source files that it "
                               "compiles itself, and this target has no such files.");
  }
}

// Findings count as one bug if they have the same cause, or show the same known vulnerability in
// different places. They are sorted with the worst first.
std::string headline_of_bugs(std::span<const Finding> findings, const std::string& noun,
                             std::uint64_t inputs) {
  const auto listed = causes_in(findings);
  std::set<std::string_view> bugs;
  for (const std::span<const Finding> cause : listed) {
    bugs.insert(cause.front().advisory.empty() ? cause.front().cause : cause.front().advisory);
  }
  return fmt::format(
      "found {} in {}{}{} {}", counted(bugs.size(), noun), counted(inputs, "input"),
      listed.size() == bugs.size() ? ""
                                   : fmt::format(" (listed below as {} findings)", listed.size()),
      bugs.size() == 1 ? ":" : ". The worst:", as_sentence(full_title(findings.front())));
}

}  // namespace

void describe_targets(Campaign& campaign, const FuzzOptions& options, CaseRunner& runner) {
  for (std::size_t subject = 0; subject < runner.subjects().size(); ++subject) {
    options.progress->show("Checking for known vulnerabilities", subject, runner.subjects().size());
    campaign.report.targets.push_back(describe_target(runner.subjects()[subject]));
    TargetReport& about = campaign.report.targets.back();
    if (campaign.opened.is_foreign || options.precision) {
      continue;  // the advisories are about Redis's format
    }
    about.advisories = check_advisories(
        runner, subject,
        {.sends_triggers = !campaign.opened.is_stalled && !campaign.has_stopped_early});
    for (Finding& finding : take_advisories(campaign.report, about.name, about.advisories)) {
      campaign.report.add(std::move(finding));
    }
  }
}

void conclude(Campaign& campaign, const FuzzOptions& options) {
  channel::Tally total;
  for (const Effort& effort : campaign.efforts) {
    total.inputs += effort.tally.inputs;
    total.compared += effort.tally.compared;
    total.skipped += effort.tally.skipped;
  }
  Report& result = campaign.report;
  note_missing_coverage(campaign);
  result.seed = options.seed;
  result.counts.insert(
      {{"inputs", total.inputs}, {"compared", total.compared}, {"skipped", total.skipped}});
  if (campaign.has_stopped_early) {
    result.not_tested.emplace_back(
        "The rest of the campaign: --fail-fast stopped it at the first new finding.");
  }
  if (total.skipped > 0) {
    result.not_tested.push_back(counted(total.skipped, "input") +
                                " that would only repeat a crash or hang that was already found, "
                                "or would need a command that a target does not support.");
  }
  if (options.crashes_only) {
    result.not_tested.emplace_back(
        campaign.opened.is_foreign
            ? "Whether replies and stored values are correct: a target does not use Redis's hash "
              "or format, so hllcheck cannot predict them."
            : "Whether replies and stored values are correct: --crashes-only turns this check "
              "off.");
  }

  result.remarks.insert(result.remarks.begin(), {{"engine", std::string(name(campaign.engine))},
                                                 {"in_process", campaign.in_process}});
  if (!campaign.base.empty()) {
    result.remarks.push_back({"base", campaign.base});
  }
  const std::string bug = result.known.empty() && campaign.base.empty() ? "bug" : "new bug";
  const bool tested = options.crashes_only ? total.inputs > total.skipped : total.compared > 0;
  if (campaign.has_stopped_early && result.findings.empty()) {
    result.add_gap({"The rest of the campaign",
                    "--fail-fast stopped at a finding that turned out to be already known. Run "
                    "fuzz again without --fail-fast"});
  }
  if (!tested && result.gaps.empty() && !campaign.has_stopped_early) {
    result.add_gap(
        {"The behaviour of the targets", "no input produced a result that hllcheck could check"});
  }
  result.headline =
      tested ? fmt::format("found no {}s in {}{}.", bug, counted(total.inputs, "input"),
                           result.gaps.empty() ? "" : ", but some parts were not examined")
             : "the fuzzing is inconclusive: no input produced a result that hllcheck could check.";
  if (!result.findings.empty()) {
    result.headline = headline_of_bugs(result.findings, bug, total.inputs);
  }
  describe_effort(campaign);
}

Json to_json(const Campaign& campaign) {
  Json json = to_json(campaign.report);

  for (const Effort& effort : campaign.efforts) {
    json["fuzz_targets"].push_back({{"name", effort.target->name},
                                    {"inputs", effort.tally.inputs},
                                    {"inputs_per_second", rate_of(effort)},
                                    {"corpus", effort.corpus_size},
                                    {"peak_megabytes", effort.tally.peak_kilobytes / 1024}});
  }
  for (const ProfileChange& change : campaign.opened.changes) {
    json["profile_changes"].push_back(
        {{"target", change.target}, {"from", change.before->name}, {"to", change.now->name}});
  }

  if (campaign.changed_files) {
    json["changed_lines"] = Json::array();
    for (const ChangedFile& file : *campaign.changed_files) {
      json["changed_lines"].push_back({{"file", file.name},
                                       {"ran", file.ran},
                                       {"not_run", file.not_run},
                                       {"not_compiled", file.not_compiled}});
    }
  }
  if (!campaign.coverage.empty()) {
    json["coverage"] = coverage_json(campaign.coverage.back().coverage);
  }
  for (const auto& [seconds, coverage] : campaign.coverage) {
    json["coverage"]["history"].push_back({{"seconds", std::round(seconds)},
                                           {"lines", coverage.total.covered_lines()},
                                           {"branches", coverage.total.covered_branches()}});
  }
  return json;
}

void print_campaign(Page& page, const Campaign& campaign) {
  const Report& report = campaign.report;
  const ReportParts parts(report, page);
  page.add(parts.verdict());
  page.add(parts.findings());
  page.add(parts.targets());
  page.add(parts.tables());
  page.add(parts.remarks());
}

}  // namespace hllcheck::fuzz
