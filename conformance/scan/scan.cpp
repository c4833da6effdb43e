#include "conformance/scan/scan.hpp"

#include <fmt/format.h>

#include "conformance/scan/summary.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/report/terminal.hpp"

namespace hllcheck {

Scan scan(const ScanOptions& options, Progress& progress) {
  const Clock::time_point start = Clock::now();
  const DataSource source = open_source(options.source, progress);
  Report report("scan");
  report.targets = {source.about};
  report.notes = source.notes;
  Summary summary(source.sparse_limit, options.from_estimator, options.most_keys);
  KeyFindings findings(options.most_keys);
  const Reading reading = read_values(
      source, options.source, kEnoughOfAValue, progress, [&](const StoredValue& stored) {
        Diagnosis diagnosis = diagnose(stored);
        summary.add(stored, diagnosis);
        for (Finding& finding : diagnosis.findings) {
          finding.targets = {source.about.name};
          if (options.shows_values && stored.size == stored.bytes.size()) {
            finding.evidence.shown_by.content = {
                {Step{"SET", "k", Argument(fold(stored.bytes))}, Step{"PFCOUNT", "k"}}};
            finding.evidence.step = 1;
          }
          findings.add(std::move(finding));
        }
      });

  report.counts = {
      {"keys", reading.keys}, {"strings_read", reading.strings}, {"problems", findings.total()}};
  summary.describe(report);
  findings.move_to(report);
  report.gaps = reading.gaps;
  report.not_tested = reading.doubts;
  report.settle();
  if (!options.source.match.empty()) {
    report.not_tested.push_back("Keys that do not match " + quote(options.source.match) + ".");
  }

  report.headline =
      fmt::format("{} in {}, among {} read.",
                  findings.total() == 0 ? "no problem" : counted(findings.total(), "problem"),
                  counted(summary.keys(), "HyperLogLog"), counted(reading.strings, "string"));
  if (!reading.gaps.empty()) {
    report.headline = fmt::format("the scan is partial. {} So far, {}",
                                  gap_text(reading.gaps.front()), report.headline);
  }
  report.seconds = seconds_since(start);
  Json json = to_json(report);
  json["partial"] = !reading.gaps.empty();
  summary.describe(json);
  return {std::move(report), std::move(json)};
}

void print_scan(Page& page, const Report& report) {
  print_verdict(page, report);
  if (!report.findings.empty()) {
    page.heading("Findings");
    print_findings(page, report.findings);
  }
  print_tables(page, report);
  print_targets(page, report);
  print_remarks(page, report);
}

}  // namespace hllcheck
