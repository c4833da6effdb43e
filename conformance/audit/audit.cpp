#include "conformance/audit/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "conformance/audit/interpret.hpp"
#include "conformance/audit/verdict.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/report/finding.hpp"
#include "harness/report/terminal.hpp"
#include "harness/run/advisories.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

std::vector<TargetReport> describe_with_advisories(Bench bench) {
  std::vector<TargetReport> targets;
  for (std::size_t subject = 0; subject < bench.subjects().size(); ++subject) {
    targets.push_back(describe_target(bench.subjects()[subject]));
    targets.back().advisories = check_advisories(bench, subject);
  }
  return targets;
}

// Other leads may turn out to be incidental, which only their shrunk cases show.
bool is_settled(const Lead& lead) {
  return is_valid_data(lead.signature.input) ||
         lead.signature.input == hll::InputClass::wrapping_total;
}

// Where only FROM departs from its profile, the two differ, and that is a lead already. Where both
// fail alike, the report shows TO's case.
void keep_what_is_reported(std::vector<Lead>& leads) {
  std::erase_if(leads, [](const Lead& lead) {
    return lead.comparison == Comparison{kFrom} && !lead.signature.is_failure();
  });
  for (Lead& lead : leads) {
    lead.needs_shrinking =
        lead.comparison != Comparison{kFrom} || !is_settled(lead) ||
        std::none_of(leads.begin(), leads.end(), [&](const Lead& other) {
          return other.comparison == Comparison{kTo} && other.signature == lead.signature;
        });
  }
}

void record_coverage(Report& report, const Bench& bench, const Tally& tally) {
  report.counts = {{"cases", tally.cases},
                   {"commands", tally.commands},
                   {"counts_compared", tally.counts_compared},
                   {"values_compared", tally.values_compared}};
  for (const auto& [feature, cases] : tally.unsupported) {
    std::vector<std::string> lacking;
    for (const Subject& subject : bench.subjects()) {
      if (!subject.facts().features.has(feature)) {
        lacking.push_back(subject.facts().name);
      }
    }
    report.not_tested.push_back(fmt::format("{} with {}, which is not supported by {}.",
                                            counted(cases, "case"), name(feature),
                                            joined(lacking, " or ")));
  }
  if (tally.skipped > 0) {
    report.not_tested.push_back(
        fmt::format("{} that would have repeated a hang, or a frequent failure.",
                    counted(tally.skipped, "case")));
  }
  const std::uint64_t from_limit = bench.subjects()[kFrom].facts().sparse_limit;
  const std::uint64_t to_limit = bench.subjects()[kTo].facts().sparse_limit;
  if (from_limit != to_limit) {
    report.notes.push_back(fmt::format("hll-sparse-max-bytes starts at {} on FROM and at {} on TO.",
                                       from_limit, to_limit));
  }
}

}  // namespace

Report audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
             Progress& progress) {
  const Clock::time_point start = Clock::now();
  require_pf_commands(*targets.at(kFrom), options.timeout);
  progress.show("Probing the targets", 0, targets.size());
  std::vector<Subject> subjects(targets.size());
  in_parallel(targets.size(), options.jobs, [&](std::size_t i) {
    subjects[i].profile = &detect_profile(*targets[i], options.timeout);
    subjects[i].target = std::move(targets[i]);
    subjects[i].role = i == kFrom ? "FROM" : "TO";
  });
  Bench bench(std::move(subjects), options.timeout);

  Report report{.command = "audit", .seed = options.seed};
  // The triggers are few but large, and would leave cores idle if they ran before the cases.
  auto described = std::async(std::launch::async, describe_with_advisories, bench.clone());
  const Generator generator(options.seed, options.random_cases);
  Survey seen = survey(bench, generator, options.jobs, progress);
  report.targets = described.get();
  keep_what_is_reported(seen.leads);
  interpret(bench, investigate(bench, &generator, seen.leads, options.jobs, progress), report);
  record_coverage(report, bench, seen.tally);
  give_verdict(report, seen.tally, options.fail_on);
  report.seconds = seconds_since(start);
  return report;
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
  print_remarks(page, report);
  page.blank();
  page.line(0, {{fmt::format("{} of {} on each target, seed {}, {:.1f} s",
                             counted(report.counts.at("cases"), "case"),
                             counted(report.counts.at("commands"), "command"),
                             report.seed.value_or(0), report.seconds),
                 Tone::faint}});
}

}  // namespace hllcheck
