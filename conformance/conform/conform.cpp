#include "conformance/conform/conform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

#include "conformance/conform/conform_verdict.hpp"
#include "conformance/spec/check/error_plot.hpp"
#include "harness/base/text.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/parallel.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/coverage.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::conformance {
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
    extend(errors.points, outcome.errors.points);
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
  if (std::ranges::none_of(outcomes,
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
  if (std::ranges::any_of(report.findings, [&](const Finding& one) {
        return one.signature.is_failure() && contains(one.targets, subject.facts().name);
      })) {
    return;
  }
  const CaseRunner runner = runner_for(subject, timeout);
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
void note_refused_elements(Report& report, std::span<const RequirementOutcome> outcomes,
                           const TargetFacts& facts) {
  for (const RequirementOutcome& outcome : outcomes) {
    const Signature signature = outcome.finding ? outcome.finding->signature : Signature{};
    if (signature.command == "PFADD" && signature.field == kAcceptanceField &&
        is_valid_data(signature.input) && !facts.features.has(Feature::keyspace)) {
      return report.add_note(fmt::format(
          "{} refuses elements: {}. If the library takes only text, list \"text\" in the "
          "\"supports\" of its hello.",
          given_name(facts), outcome.finding->actual.what));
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

}  // namespace

Report conform(std::vector<std::unique_ptr<Target>> targets,
               std::span<const Requirement* const> requirements, const ConformOptions& options,
               const KnownFailures& known, Progress& progress) {
  const Clock::time_point start = Clock::now();
  Report report("conform");
  report.seed = options.check.seed;
  std::vector<std::atomic<int>> hangs_left(targets.size());
  std::vector<bool> is_broken;
  std::vector<Foreignness> foreign;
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
    foreign.push_back(is_broken.back() ? Foreignness{} : foreignness_of(*target, options.timeout));
    target->discard();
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
    const TargetFacts& facts = runner.subjects()[target].facts();
    const std::span<RequirementOutcome> own =
        std::span(outcomes).subspan(target * requirements.size(), requirements.size());
    fold_foreign_outcomes(requirements, own, foreign[target], facts);
    note_refused_elements(report, own, facts);
    take_outcomes(report, about.name, requirements, own, errors.emplace_back(Curve{about.name}));
    take_plain_failures(report, runner.subjects()[target], plain_failures[target], options.timeout);
    if (foreign[target].format) {
      continue;  // the advisories are about readers of Redis's format
    }
    about.advisories = check_advisories(
        runner, target,
        {.probes = options.probes, .sends_triggers = is_whole_run && hangs_left[target] > 0});
    if (!facts.features.has(Feature::keyspace)) {
      std::ranges::for_each(about.advisories, weigh_for_a_library);
    }
    for (Finding& finding : take_advisories(report, about.name, about.advisories)) {
      report.add(std::move(finding));
    }
  }
  if (runner.subjects().size() == 1) {
    account_for_coverage(report, report.counts, coverage_of(outcomes));
  }
  settle_conform(report, known, runner.subjects(), requirements, options.timeout, progress,
                 [&](auto base, const auto& failed) {
                   return conform(std::move(base), failed, options, {}, progress);
                 });
  add_error_plot(report, std::move(errors), true);
  note_what_was_not_chosen(report, requirements.size());
  add_conform_verdict(report, known.baseline);
  report.seconds = seconds_since(start);
  return report;
}

}  // namespace hllcheck::conformance
