#include "conformance/audit/audit_output.hpp"

#include <fmt/format.h>

#include "conformance/audit/migration.hpp"
#include "harness/base/text.hpp"
#include "harness/report/terminal.hpp"

namespace hllcheck {

Json audit_json(const Move& move) {
  Json json = to_json(move.report);
  json["migration"] = migration_json(move.migrations);
  return json;
}

void print_audit(Page& page, const Report& report) {
  print_verdict(page, report);
  print_targets(page, report, std::vector<std::string>{"FROM", "TO  "});

  struct Section {
    Change change;
    const char* title;
    std::vector<Finding> findings;
  };
  std::vector<Section> sections{{Change::breaks, "What TO breaks"},
                                {Change::remains, "What still kills TO"},
                                {Change::changes, "What else changes"},
                                {Change::fixes, "What TO fixes"}};
  for (Section& section : sections) {
    std::copy_if(report.findings.begin(), report.findings.end(),
                 std::back_inserter(section.findings),
                 [&](const Finding& finding) { return finding.change == section.change; });
  }
  const auto worst = [](const Section& section) {
    return std::pair(section.findings.empty(),
                     section.findings.empty() ? Severity::info : section.findings.front().severity);
  };
  std::stable_sort(sections.begin(), sections.end(),
                   [&](const Section& a, const Section& b) { return worst(a) < worst(b); });
  for (const Section& section : sections) {
    if (!section.findings.empty() || section.change != Change::changes) {
      page.heading(section.title + std::string(section.findings.empty() ? ": nothing found" : ""));
      print_findings(page, section.findings);
    }
  }
  print_tables(page, report);
  print_remarks(page, report);
  page.blank();
  page.line(0, {{fmt::format("{} of {} on each target, seed {}, {:.1f} s",
                             counted(report.counts.at("cases"), "case"),
                             counted(report.counts.at("commands"), "command"),
                             report.seed.value_or(0), report.seconds),
                 Tone::faint}});
}

}  // namespace hllcheck
