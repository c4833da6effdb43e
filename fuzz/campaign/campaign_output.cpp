#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "fuzz/campaign/campaign.hpp"
#include "harness/base/text.hpp"
#include "harness/report/terminal.hpp"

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

// The totals are those of one file that holds them all, whose numbers of lines may repeat.
Json coverage_json(const Coverage& coverage) {
  Json json;
  FileCoverage all{"", coverage.lines, coverage.branches};
  for (const FileCoverage& file : coverage.files) {
    json["files"].push_back({{"name", file.name},
                             {"lines", share_json(file.lines, file.missed_lines)},
                             {"branches", share_json(file.branches, file.missed_branches)}});
    extend(all.missed_lines, file.missed_lines);
    extend(all.missed_branches, file.missed_branches);
  }
  json["lines"] = share_json(all.lines, all.missed_lines);
  json["branches"] = share_json(all.branches, all.missed_branches);
  return json;
}

void describe_change(Campaign& campaign) {
  Report& report = campaign.report;
  for (const ChangedFile& file : campaign.changed_files.value_or(std::vector<ChangedFile>())) {
    Table table{"Changed lines of " + printable(file.name), {"that", "lines", "numbers"}};
    for (const auto& [words, lines] : {std::pair("ran", &file.ran),
                                       {"did not run", &file.not_run},
                                       {"were not compiled", &file.not_compiled}}) {
      table.rows.push_back({words, grouped(lines->size()), as_ranges(*lines)});
    }
    report.tables.push_back(std::move(table));
  }
}

}  // namespace

void describe_effort(Campaign& campaign) {
  describe_change(campaign);
  Table effort{
      fmt::format("Fuzz targets ({}, {})", name(campaign.engine),
                  campaign.in_process || campaign.report.targets.empty() ? "in process" : "live"),
      {"name", "inputs", "a second", "corpus", "peak MB"}};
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
  for (const FileCoverage& file : last.files) {
    campaign.report.tables.push_back(
        {"Coverage of " + file.name,
         {"of", "covered", "share", "missed at lines"},
         {coverage_row("lines", file.lines, file.missed_lines),
          coverage_row("branches", file.branches, file.missed_branches)}});
  }
  Plot plot{.title = "Coverage over time",
            .x_label = "seconds",
            .y_label = "% covered",
            .curves = {{"lines"}, {"branches"}}};
  for (const auto& [seconds, coverage] : campaign.coverage) {
    plot.curves[0].points.emplace_back(seconds, percent(coverage.covered_lines, coverage.lines));
    plot.curves[1].points.emplace_back(seconds,
                                       percent(coverage.covered_branches, coverage.branches));
  }
  campaign.report.plots.push_back(std::move(plot));
}

Json to_json(const Campaign& campaign) {
  Json json = to_json(campaign.report);
  json["engine"] = name(campaign.engine);
  json["in_process"] = campaign.in_process;
  for (const Effort& effort : campaign.efforts) {
    json["fuzz_targets"].push_back({{"name", effort.target->name},
                                    {"inputs", effort.tally.inputs},
                                    {"inputs_per_second", rate_of(effort)},
                                    {"corpus", effort.corpus_size},
                                    {"peak_megabytes", effort.tally.peak_kilobytes / 1024}});
  }
  for (const ProfileChange& change : campaign.profile_changes) {
    json["profile_changes"].push_back(
        {{"target", change.target}, {"from", change.before->name}, {"to", change.now->name}});
  }
  if (!campaign.base.empty()) {
    json["base"] = campaign.base;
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
                                           {"lines", coverage.covered_lines},
                                           {"branches", coverage.covered_branches}});
  }
  return json;
}

void print_campaign(Page& page, const Campaign& campaign) {
  const Report& report = campaign.report;
  print_verdict(page, report);
  print_targets(page, report);
  if (!report.findings.empty()) {
    page.heading("Findings");
    print_findings(page, report.findings);
  }
  print_tables(page, report);
  print_remarks(page, report);
}

}  // namespace hllcheck::fuzz
