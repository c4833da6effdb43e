#include "conformance/audit/audit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "conformance/audit/interpret.hpp"
#include "conformance/audit/migration.hpp"
#include "conformance/audit/server_checks.hpp"
#include "conformance/audit/user_data.hpp"
#include "conformance/audit/verdict.hpp"
#include "conformance/conform/error_plot.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/report/finding.hpp"
#include "harness/report/known.hpp"
#include "harness/report/terminal.hpp"
#include "harness/run/advisories.hpp"
#include "harness/run/advisory_hints.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck {
namespace {

// One set that grows, counted on the way.
Curve error_curve(const Subject& subject, std::uint64_t seed, Duration timeout) {
  Case whole;
  std::vector<std::uint64_t> sizes{0};
  for (std::uint64_t size = 100; size <= 300'000; size += size / 8) {
    whole.add({"PFADD", "k", Argument::numbers(fmt::format("{}:", seed), sizes.back() + 1, size)});
    whole.add({"PFCOUNT", "k"});
    sizes.push_back(size);
  }
  const Plan plan = make_plan(whole, false);
  subject.target->discard();
  const Transcript transcript = subject.target->run(plan, plan.exchanges.size(), {false, timeout});
  Curve curve{subject.role + " " + subject.facts().name};
  for (std::size_t at = 1; at < transcript.replies.size(); at += 2) {
    const auto size = static_cast<double>(sizes[at / 2 + 1]);
    curve.points.emplace_back(
        size, 100 * (static_cast<double>(transcript.replies[at].number) / size - 1));
  }
  return curve;
}

Report describe_both(Bench bench, const AuditOptions& options) {
  Report report;
  std::vector<Curve> errors;
  for (std::size_t subject = 0; subject < bench.subjects().size(); ++subject) {
    report.targets.push_back(describe_target(bench.subjects()[subject]));
    report.targets.back().advisories = check_advisories(bench, subject, options.advisories);
    errors.push_back(error_curve(bench.subjects()[subject], options.seed, options.timeout));
  }
  add_error_plot(report, std::move(errors), false);
  return report;
}

void take_in(Report& report, Report part) {
  const auto append = [](auto& all, auto& more) {
    std::move(more.begin(), more.end(), std::back_inserter(all));
  };
  append(report.targets, part.targets);
  append(report.verdict, part.verdict);
  append(report.findings, part.findings);
  append(report.quirks, part.quirks);
  append(report.warnings, part.warnings);
  append(report.tables, part.tables);
  append(report.plots, part.plots);
  append(report.notes, part.notes);
  append(report.not_tested, part.not_tested);
  sort_findings(report.findings);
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
  for (const auto& [reason, cases] : tally.left_out) {
    report.not_tested.push_back(fmt::format("{} ({}).", counted(cases, "case"), reason));
  }
  if (tally.skipped > 0) {
    report.not_tested.push_back(
        fmt::format("{} that would have repeated a hang, a huge reply or a frequent failure.",
                    counted(tally.skipped, "case")));
  }
  for (const Subject& subject : bench.subjects()) {
    if (!subject.facts().features.has(Feature::dump)) {
      report.not_tested.push_back("Stored values: " + subject.facts().name +
                                  " does not show them in Redis's format.");
    }
  }
  const std::uint64_t from_limit = bench.subjects()[kFrom].facts().sparse_limit;
  const std::uint64_t to_limit = bench.subjects()[kTo].facts().sparse_limit;
  if (from_limit != to_limit) {
    report.notes.push_back(fmt::format("hll-sparse-max-bytes starts at {} on FROM and at {} on TO.",
                                       from_limit, to_limit));
  }
}

// Without a FROM that works there is nothing to compare. A TO that hangs at once is a finding.
bool must_stop_early(std::span<const std::unique_ptr<Target>> targets, Duration timeout) {
  Target& from = *targets[kFrom];
  if (require_pf_commands(from, timeout, false) && hangs_on_the_plainest_case(from, timeout)) {
    throw CheckError(from.facts().name +
                     " cannot be tested: it hangs on adding one element and counting it");
  }
  return hangs_on_the_plainest_case(*targets[kTo], timeout);
}

void record_early_stop(Report& report, const Bench& bench, const std::string& because) {
  for (const Subject& subject : bench.subjects()) {
    report.targets.push_back(describe_target(subject));
    report.targets.back().advisories = unchecked_advisories("the audit stopped first");
  }
  report.not_tested.push_back("All that comes after the first difference, because " + because +
                              ".");
}

}  // namespace

Report audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
             const Baseline& baseline, Progress& progress) {
  const Clock::time_point start = Clock::now();
  for (const std::unique_ptr<Target>& target : targets) {
    if (options.advisories.probes) {
      require_safe_to_probe(target->facts());
    }
    if (!options.data.name.empty() && !target->facts().is_ours) {
      throw InputError(
          "--data loads your values into FROM and TO, so both must be servers that hllcheck "
          "starts");
    }
  }
  const DataSource data =
      options.data.name.empty() ? DataSource() : open_source(options.data, progress);
  const bool fails_fast = must_stop_early(targets, options.timeout) || options.fails_fast;
  progress.show("Probing the targets", 0, targets.size());
  std::vector<Subject> subjects(targets.size());
  in_parallel(targets.size(), options.jobs, [&](std::size_t i) {
    subjects[i].profile = &detect_profile(*targets[i], options.timeout);
    subjects[i].target = std::move(targets[i]);
    subjects[i].role = i == kFrom ? "FROM" : "TO";
  });
  Bench bench(std::move(subjects), options.timeout);

  Report report{.command = "audit", .seed = options.seed};
  // These mostly wait, so they run beside the cases. But on a running server they would disturb
  // them, and an audit that stops early does not get to them.
  const bool shares_settings =
      !bench.subjects()[kFrom].facts().is_ours || !bench.subjects()[kTo].facts().is_ours;
  const std::launch when =
      fails_fast || shares_settings ? std::launch::deferred : std::launch::async;
  std::array parts{std::async(when, describe_both, bench.clone(), std::cref(options)),
                   std::async(when, compare_server_checks, bench.clone(), options.seed),
                   std::async(when, try_migration, bench.clone(), options.seed)};

  const Generator generator(options.seed, options.random_cases);
  const std::size_t jobs = shares_settings ? 1 : options.jobs;
  Survey seen = survey(bench, generator, jobs, progress, fails_fast);
  keep_what_is_reported(seen.leads);
  interpret(bench, investigate(bench, &generator, seen.leads, jobs, progress), report);
  record_coverage(report, bench, seen.tally);

  bool is_whole = !seen.tally.stopped_early;
  if (is_whole) {
    for (std::future<Report>& part : parts) {
      progress.show("Waiting for replicas and files",
                    static_cast<std::size_t>(&part - parts.data()), parts.size());
      take_in(report, part.get());
    }
    is_whole = data.nodes.empty() || audit_user_data(bench.clone(), data, options.data,
                                                     options.most_keys, report, progress);
  } else {
    record_early_stop(report, bench,
                      options.fails_fast ? "of --fail-fast" : "TO hangs on the plainest case");
  }
  apply_baseline(report, baseline);
  give_verdict(report, seen.tally, options.fail_on, is_whole);
  report.seconds = seconds_since(start);
  return report;
}

Json audit_json(const Report& report) {
  Json json = to_json(report);
  json["migration"] = migration_json(report);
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
