#include "conformance/data/scan/scan.hpp"

#include <fmt/format.h>

#include "conformance/data/backup/input.hpp"
#include "conformance/data/repair/repair_script.hpp"
#include "conformance/data/scan/background_visitor.hpp"
#include "conformance/data/scan/summary.hpp"
#include "conformance/data/source/open_source.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_writer.hpp"
#include "harness/report/terminal.hpp"

namespace hllcheck {
namespace {

class Scanner {
 public:
  Scanner(const ScanOptions& options, Progress& progress)
      : options_(options),
        progress_(progress),
        summary_(options.from_estimator, options.most_keys),
        findings_(options.most_keys) {}

  Scan run() {
    const Clock::time_point start = Clock::now();
    // All are opened first, so that a mistyped name does not waste the work before it.
    std::vector<DataSource> sources;
    for (const std::string& name : distinct_source_names(options_.names)) {
      const auto open = [&] {
        for (auto& source : open_sources(name, options_.source, progress_)) {
          sources.push_back(std::move(source));
        }
      };
      if (options_.names.size() == 1) {
        open();
      } else {
        report_.attempt("All of " + without_password(name), open);
      }
    }
    if (!options_.repair.empty()) {
      script_.emplace(options_.repair);
    }
    const bool is_alone = sources.size() == 1 && report_.gaps.empty();
    for (DataSource& source : sources) {
      read(*source, is_alone);
      source.reset();
    }
    finish_report();
    report_.seconds = seconds_since(start);
    Json json = to_json(report_);
    json["partial"] = !report_.gaps.empty();
    summary_.describe(json);
    return {std::move(report_), std::move(json)};
  }

 private:
  void read(Source& source, bool is_alone) {
    const std::string& name = source.about.name;
    summary_.start_source(source.sparse_limit);
    BackgroundVisitor examiner([&](const StoredValue& stored) { examine(stored, name, is_alone); });
    const ValueVisitor visitor{[&](const StoredValue& stored) { examiner.add(stored); }};
    Reading reading;
    try {
      report_.attempt("The rest of " + name, [&] { source.read(visitor, reading, progress_); });
    } catch (const BadBackup& error) {
      if (is_alone) {
        throw;
      }
      reading.gaps.push_back({"All or part of " + name, error.what()});
    }
    examiner.finish();
    add_reading(report_, reading);
    report_.targets.push_back(source.about);
    report_.counts["keys"] += reading.keys;
    strings_ += reading.strings;
  }

  void examine(const StoredValue& stored, const std::string& source, bool is_alone) {
    const Diagnosis diagnosis = diagnose(stored);
    summary_.add(stored, diagnosis);
    if (script_) {
      script_->mend(stored, diagnosis);
    }
    for (Finding& finding : findings_of(diagnosis)) {
      finding.targets = {source};
      place_finding(finding, stored, source, !is_alone);
      if (options_.shows_values && stored.is_whole() && stored.size <= kEnoughOfAValue) {
        finding.evidence.shown_by.content = {
            {Step{"SET", "k", Argument(fold(stored.bytes))}, Step{"PFCOUNT", "k"}}};
        finding.evidence.step = 1;
      }
      findings_.add(std::move(finding), stored.node);
    }
  }

  void finish_report() {
    const std::uint64_t problems = findings_.total();
    report_.holds_user_data = options_.shows_values;
    report_.counts.insert({{"keys", 0}, {"strings_read", strings_}, {"problems", problems}});
    if (script_) {
      report_.attempt("The repair script", [&] { script_->finish(report_); });
    }
    summary_.describe(report_);
    findings_.move_to(report_);
    if (!options_.source.match.empty()) {
      report_.not_tested.push_back("Keys that do not match " + quote(options_.source.match) + ".");
    }
    report_.settle();
    report_.headline = fmt::format(
        "{} in {}, among {} read.", problems == 0 ? "no problem" : counted(problems, "problem"),
        counted(summary_.keys(), "HyperLogLog"), counted(strings_, "string"));
    if (!report_.gaps.empty()) {
      report_.headline = fmt::format("the scan is partial. {} So far, {}",
                                     gap_text(report_.gaps.front()), report_.headline);
    }
  }

  const ScanOptions& options_;
  Progress& progress_;
  Report report_{"scan"};
  Summary summary_;
  KeyFindings findings_;
  std::optional<RepairScript> script_;
  std::uint64_t strings_ = 0;
};

}  // namespace

Scan scan(const ScanOptions& options, Progress& progress) {
  check_source_names(options.names, options.source);
  return Scanner(options, progress).run();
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
