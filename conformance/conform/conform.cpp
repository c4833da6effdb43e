#include "conformance/conform/conform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

#include "conformance/conform/levels.hpp"
#include "conformance/spec/check/error_plot.hpp"
#include "harness/base/text.hpp"
#include "harness/report/coverage.hpp"
#include "harness/run/detect_profile.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/parallel.hpp"
#include "harness/target/adapter_target.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck {
namespace {

// Each hang is waited out several times, so a target that keeps hanging is given up on.
constexpr int kMostHangs = 8;

void take_outcomes(Report& report, const std::string& target,
                   std::span<const Requirement* const> requirements,
                   std::span<RequirementOutcome> outcomes, Curve& errors) {
  Omissions omissions;
  std::set<std::string> older_profiles;
  for (std::size_t place = 0; place < requirements.size(); ++place) {
    const Requirement& requirement = *requirements[place];
    RequirementOutcome& outcome = outcomes[place];
    report.checks.push_back({requirement.id, std::string(name(requirement.level)),
                             requirement.sentence, target, outcome.result, outcome.detail});
    errors.points.insert(errors.points.end(), outcome.errors.points.begin(),
                         outcome.errors.points.end());
    omissions.add(requirement.id, target, outcome);
    report.take_in(std::move(outcome.aside));
    if (outcome.finding) {
      report.add(std::move(*outcome.finding));
    }
    if (const hll::Profile* older = outcome.older_profile) {
      older_profiles.insert(fmt::format("{} ({})", older->name, older->builds));
    }
  }
  omissions.move_to(report, "requirement");
  if (std::none_of(outcomes.begin(), outcomes.end(),
                   [](const Outcome& one) { return one.was_tested() || one.is_gap; })) {
    report.add_gap({"All of " + target, "none of the chosen requirements could be tested on it"});
  }
  if (!older_profiles.empty()) {
    report.add_note(fmt::format(
        "Some failures of {} are the behaviour of another Redis: profile {}. --profile judges it "
        "as such.",
        target, joined(std::vector(older_profiles.begin(), older_profiles.end()), " and ")));
  }
}

// They are the business of other requirements, but those may not have been chosen.
void take_plain_failures(Report& report, const Subject& subject, const PlainFailures& failures,
                         Duration timeout) {
  if (std::any_of(report.findings.begin(), report.findings.end(), [&](const Finding& one) {
        return one.signature.is_failure() &&
               std::count(one.targets.begin(), one.targets.end(), subject.facts().name) > 0;
      })) {
    return;
  }
  std::vector<Subject> alone;
  alone.push_back({subject.target->clone(), subject.profile, subject.role});
  const CaseRunner runner(std::move(alone), timeout);
  for (const Reproduction& found : triage_cases(runner, failures.all(), report)) {
    report.add(make_finding(found, runner.subjects()));
  }
}

// What a target lacks is told by each circumstance's own requirement.
PairCoverage coverage_of(std::span<const RequirementOutcome> outcomes) {
  PairCoverage all;
  for (const RequirementOutcome& outcome : outcomes) {
    for (const auto& [one, inputs] : outcome.coverage.met) {
      all.met[one].insert(inputs.begin(), inputs.end());
    }
  }
  return all;
}

// The advisories are about memory that is overwritten. A wrong reply or an exception is a finding
// of its own, and in most languages is all that a trigger can cause.
void weigh_for_a_library(Advisory& advisory) {
  if (advisory.exposure != Exposure::affected || !advisory.finding) {
    return;
  }
  const Evidence& evidence = advisory.finding->evidence;
  if (evidence.signal != "SIGSEGV" && evidence.signal != "SIGBUS" &&
      sanitizer_summary(evidence.log).empty()) {
    advisory.exposure = Exposure::unknown;
    advisory.evidence += ", which is a fault, but no sign of corrupted memory";
  }
}

// One refusal of good elements fails every requirement that adds some.
void note_refused_elements(Report& report) {
  for (const Finding& finding : report.findings) {
    const Signature& signature = finding.signature;
    if (signature.command == "PFADD" && signature.field == kAcceptanceField &&
        is_valid_data(signature.input) && finding.actual.who.starts_with(kAdapterPrefix)) {
      return report.add_note(fmt::format(
          "{} refuses elements: {}. If the library takes only text, list \"text\" in the adapter's "
          "\"supports\".",
          finding.actual.who, finding.actual.what));
    }
  }
}

void note_what_was_not_chosen(Report& report, std::size_t chosen) {
  const std::size_t usual = select_requirements({}).size();
  if (chosen < usual) {
    report.not_tested.emplace_back("The requirements that --only leaves out.");
  }
  for (const Requirement* one : select_requirements({}, true)) {
    if (one->is_opt_in && chosen == usual) {
      report.not_tested.push_back(one->id + ", which runs only if --only names it.");
    }
  }
}

void note_unexpected_passes(Report& report, const Baseline& baseline) {
  for (const Check& check : report.checks) {
    const auto lists_it = [&](const BaselineEntry& entry) {
      return (entry.id == check.id || entry.id.starts_with(check.id + ".")) &&
             entry.is_for(check.target);
    };
    if (check.result == Result::passed && std::any_of(baseline.begin(), baseline.end(), lists_it)) {
      report.unexpected_passes.emplace_back(check.id, check.target);
    }
  }
}

std::string conform_headline(const Report& report) {
  std::set<std::string> failed;
  for (const Finding& finding : report.findings) {
    if (find_requirement(finding.id) != nullptr) {
      failed.insert(finding.id);
    }
  }
  const std::string known = report.known.empty() ? "" : ", beyond those in the baseline";
  if (!report.findings.empty()) {
    const std::size_t causes = causes_in(report.findings).size();
    const Finding& worst = report.findings.front();
    const bool leads_with_it = worst.signature.is_failure() || failed.empty();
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
  for (const Check& check : report.checks) {
    ++totals[check.result];
  }
  report.counts.insert({{"passed", totals[Result::passed]},
                        {"failed", totals[Result::failed]},
                        {"not_supported", totals[Result::not_supported]},
                        {"not_tested", totals[Result::not_tested]}});
  report.headline = conform_headline(report);
  for (const Level level :
       report.targets.size() == 1 ? std::span(kLevels) : std::span<const Level>()) {
    if (const std::optional<LevelResult> result = level_result(report.checks, level)) {
      report.verdict.push_back({std::string(name(level)),
                                fmt::format("{}. {}", static_cast<int>(level) + 1, name(level)),
                                result->verdict().text, result->tally, result->verdict().tone});
    }
  }
}

}  // namespace

Report conform(std::vector<std::unique_ptr<Target>> targets,
               std::span<const Requirement* const> requirements, const ConformOptions& options,
               const Baseline& baseline, Progress& progress) {
  const Clock::time_point start = Clock::now();
  Report report("conform");
  report.seed = options.check.seed;
  std::vector<std::atomic<int>> hangs_left(targets.size());
  std::vector<bool> is_broken;
  std::vector<Subject> subjects;
  std::size_t jobs = options.jobs;
  for (std::unique_ptr<Target>& target : targets) {
    if (options.probes) {
      require_safe_to_probe(target->facts());
    }
    // A target that cannot add one element and count it would fail everything, slowly.
    const auto fails = [&] {
      return require_pf_commands(*target, options.timeout, true).has_value();
    };
    is_broken.push_back(fails() && fails());  // NOLINT(misc-redundant-expression)
    hangs_left[subjects.size()] = is_broken.back() ? 1 : kMostHangs;
    target->discard();
    for (const Requirement* requirement : requirements) {
      target->anticipate(requirement->circumstances);
    }
    // A running server's settings are shared, and its other clients come first.
    jobs = target->facts().is_ours ? jobs : 1;
    const char* role = target->facts().role();
    subjects.push_back({std::move(target), options.profile, role});
  }
  CaseRunner runner(std::move(subjects), options.timeout);
  for (const Reproduction& once : triage_set_up(runner, report)) {
    report.add(make_finding(once, runner.subjects()));
  }

  std::vector<RequirementOutcome> outcomes(runner.subjects().size() * requirements.size());
  std::vector<PlainFailures> plain_failures(runner.subjects().size());
  std::atomic<std::size_t> done{0};
  // The plain requirements are the ones to tell what is wrong with a broken target.
  std::vector<std::size_t> tasks(outcomes.size());
  std::iota(tasks.begin(), tasks.end(), 0);
  std::stable_partition(tasks.begin(), tasks.end(), [&](std::size_t task) {
    return jobs > 2 && requirements[task % requirements.size()]->is_long &&
           !is_broken[task / requirements.size()];
  });
  in_parallel(tasks.size(), jobs, [&](std::size_t turn) {
    const std::size_t task = tasks[turn];
    const std::size_t target = task / requirements.size();
    const std::size_t place = task % requirements.size();
    progress.show("Checking requirements", done++, outcomes.size());
    RequirementOutcome& outcome = outcomes[task];
    if (hangs_left[target] <= 0) {
      outcome = {{Result::not_tested, "the target fails too often to go on", true}};
      return;
    }
    CheckOptions check = options.check;
    check.plain_failures = &plain_failures[target];
    outcome = check_requirement(*requirements[place], runner.subjects()[target], *options.profile,
                                check, options.timeout);
    if (const std::optional<Finding>& finding = outcome.finding) {
      hangs_left[target] -= finding->signature.kind == Kind::hang ||
                                    (is_broken[target] && finding->signature.is_failure())
                                ? 1
                                : 0;
    }
  });

  const bool is_whole_run = requirements.size() >= select_requirements({}).size();
  std::vector<Curve> errors;
  for (std::size_t target = 0; target < runner.subjects().size(); ++target) {
    TargetReport& about = report.targets.emplace_back(describe_target(runner.subjects()[target]));
    take_outcomes(report, about.name, requirements,
                  std::span(outcomes).subspan(target * requirements.size(), requirements.size()),
                  errors.emplace_back(Curve{about.name}));
    take_plain_failures(report, runner.subjects()[target], plain_failures[target], options.timeout);
    about.advisories = check_advisories(
        runner, target,
        {.probes = options.probes, .sends_triggers = is_whole_run && hangs_left[target] > 0});
    if (!runner.subjects()[target].facts().features.has(Feature::keyspace)) {
      std::for_each(about.advisories.begin(), about.advisories.end(), weigh_for_a_library);
    }
    for (Finding& finding : take_advisories(report, about.name, about.advisories)) {
      report.add(std::move(finding));
    }
  }
  if (runner.subjects().size() == 1) {
    report_coverage(report, coverage_of(outcomes));
  }
  report.settle(baseline);
  add_error_plot(report, std::move(errors), true);
  add_matrix(report);
  note_unexpected_passes(report, baseline);
  note_refused_elements(report);
  note_what_was_not_chosen(report, requirements.size());
  word_conform_verdict(report);
  report.seconds = seconds_since(start);
  return report;
}

}  // namespace hllcheck
