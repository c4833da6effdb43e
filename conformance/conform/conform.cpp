#include "conformance/conform/conform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

#include "conformance/spec/check/context.hpp"
#include "harness/base/text.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/parallel.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/base_files.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/coverage.hpp"
#include "harness/triage/describe.hpp"
#include "harness/triage/own_code.hpp"

namespace hllcheck::conformance {
namespace {

void take_outcomes(Report& report, const std::string& target, Checks requirements,
                   std::span<CheckOutcome> outcomes, Curve& errors) {
  Omissions omissions;
  std::set<std::string> older_profiles;
  for (std::size_t place = 0; place < requirements.size(); ++place) {
    const Check& requirement = *requirements[place];
    CheckOutcome& outcome = outcomes[place];
    report.checks.push_back({requirement.id, std::string(name(requirement.level)),
                             requirement.sentence, target, outcome.shown(), outcome.detail});
    extend(errors.points, outcome.record.errors.points);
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
                           [](const Outcome& one) { return one.was_tested() || one.is_gap(); })) {
    report.add_gap({target,
                    "none of the selected requirements can be tested on this target, for the "
                    "reasons below. Select other requirements with --only, or let hllcheck start a "
                    "test server by giving a version, a path or a cmd: template as the target"});
  }
  if (!older_profiles.empty()) {
    report.add_note(fmt::format(
        "Some failures of {} match the behaviour of an older Redis: profile {}. To test against "
        "that behaviour, add --profile with that name.",
        target, joined(std::vector(older_profiles.begin(), older_profiles.end()), " and ")));
  }
}

// Only what was covered is merged. Each circumstance's own check reports what a target lacks.
PairCoverage coverage_of(std::span<const CheckOutcome> outcomes) {
  PairCoverage all;
  for (const CheckOutcome& outcome : outcomes) {
    for (const auto& [one, inputs] : outcome.record.coverage.met) {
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
    advisory.evidence += ", which is a bug, but does not show memory corruption";
  }
}

// One refusal of good elements fails every requirement that adds some.
void note_refused_elements(Report& report, std::span<const CheckOutcome> outcomes,
                           const TargetFacts& facts) {
  for (const CheckOutcome& outcome : outcomes) {
    const Signature signature = outcome.finding ? outcome.finding->signature : Signature{};
    if (signature.command == "PFADD" && signature.field == kAcceptanceField &&
        is_valid_data(signature.input) && !facts.features.has(Feature::keyspace)) {
      return report.add_note(
          fmt::format("{} rejects some elements: {}. If the library accepts only text, add "
                      "\"text\" to \"supports\" in the hello of your adapter or glue.",
                      given_name(facts), outcome.finding->actual.what));
    }
  }
}

bool needs_a_base(const Check* check) { return check->topic == kStoredTopic; }

void note_what_was_not_chosen(Report& report, const Catalogue& catalogue, std::size_t chosen) {
  const std::size_t usual = catalogue.select().size();
  if (chosen < usual) {
    report.not_tested.emplace_back("The requirements that --only does not select.");
  }
  for (const Check* one : catalogue.select({}, true)) {
    if (one->is_opt_in && chosen == usual) {
      report.not_tested.push_back(one->id + ", which runs only if --only names it.");
    }
  }
}

// One target on its way through the checks.
struct Examinee {
  TargetState state;
  /// It cannot add one element and count it, and so would fail everything, slowly.
  bool is_broken = false;
  Foreignness foreign;
  std::vector<CheckOutcome> outcomes;
};

class ConformRun {
 public:
  ConformRun(std::vector<std::unique_ptr<Target>> targets, Checks checks,
             const ConformOptions& options)
      : checks_(checks),
        options_(options),
        examinees_(targets.size()),
        runner_(probe_all(std::move(targets)), options.timeout) {}

  Report run(const KnownFailures& known) && {
    report_.seed = options_.seed;
    TargetState& state = examinees_.front().state;
    state.base = known.base;
    if (known.base != nullptr) {
      state.doubt_about_base = doubt_about_base(*known.base, *subject(0).target, options_.timeout);
    }
    add_findings(report_, runner_, triage_set_up(runner_, report_));
    run_checks();
    for (std::size_t target = 0; target < examinees_.size(); ++target) {
      report_.targets.push_back(describe_target(subject(target)));
      options_.precision ? conclude_under_laws(target) : conclude_as_redis(target);
    }
    if (examinees_.size() == 1) {
      account_for_coverage(report_, report_.counts, coverage_of(examinees_[0].outcomes));
    }
    for (const Subject& one : runner_.subjects()) {
      examine_own_code(report_, one, options_);
    }
    report_.settle(known.baseline);
    if (state.doubt_about_base) {
      report_.remarks.push_back(remark_on_doubt(*state.doubt_about_base));
    } else if (known.base != nullptr && !report_.findings.empty()) {
      report_.attempt("The comparison with the base", [&] { take_known_from(*known.base); });
    }
    add_error_plot(report_, std::move(errors_), true);
    add_conform_verdict(report_, known.baseline);
    report_.seconds = seconds_since(start_);
    return std::move(report_);
  }

 private:
  [[nodiscard]] const Subject& subject(std::size_t target) const {
    return runner_.subjects()[target];
  }

  std::vector<Subject> probe_all(std::vector<std::unique_ptr<Target>> targets) {
    std::vector<Subject> subjects;
    for (std::unique_ptr<Target>& target : targets) {
      Examinee& examinee = examinees_[subjects.size()];
      examinee.outcomes.assign(checks_.size(), {Outcome::error("the run ended before this check")});
      subjects.push_back(probe(std::move(target), examinee));
      subjects.back().target->discard();
    }
    return subjects;
  }

  Subject probe(std::unique_ptr<Target> target, Examinee& examinee) const {
    const auto fails = [&] {
      return require_pf_commands(*target, options_.timeout, true).has_value();
    };
    if (options_.precision) {
      fails();
      Subject judged = judged_by_laws(std::move(target), *options_.precision, options_.timeout);
      probe_for_laws(judged, options_.timeout, examinee.state);
      return judged;
    }
    if (options_.probes) {
      require_safe_to_probe(*target);
    }
    examinee.is_broken = fails() && fails();  // NOLINT(misc-redundant-expression)
    if (examinee.is_broken) {
      examinee.state.hangs_left = 1;
    } else {
      examinee.foreign = foreignness_of(*target, options_.timeout);
    }
    const char* role = target->facts().role();
    return {std::move(target), options_.profile, role};
  }

  // Long checks start first. On a broken target the plain ones do, since they tell what is wrong.
  void run_checks() {
    const std::size_t jobs = runner_.jobs(options_.jobs);
    std::vector<std::size_t> tasks(examinees_.size() * checks_.size());
    std::iota(tasks.begin(), tasks.end(), 0);
    std::stable_partition(tasks.begin(), tasks.end(), [&](std::size_t task) {
      return jobs > 2 && checks_[task % checks_.size()]->is_long &&
             !examinees_[task / checks_.size()].is_broken;
    });
    std::atomic<std::size_t> done{0};
    in_parallel(tasks.size(), jobs, [&](std::size_t turn) {
      const std::size_t target = tasks[turn] / checks_.size();
      const std::size_t place = tasks[turn] % checks_.size();
      options_.progress->show("Checking requirements", done++, tasks.size());
      Examinee& examinee = examinees_[target];
      examinee.outcomes[place] =
          run_check(*checks_[place], subject(target), options_, examinee.state);
      const std::optional<Finding>& finding = examinee.outcomes[place].finding;
      if (finding && (finding->signature.kind == Kind::hang ||
                      (examinee.is_broken && finding->signature.is_failure()))) {
        --examinee.state.hangs_left;
      }
    });
  }

  [[nodiscard]] std::vector<Finding> findings_on(std::size_t target) const {
    return filtered(report_.findings, [&](const Finding& one) {
      return contains(one.targets, subject(target).facts().name);
    });
  }

  void triage_log_of(std::size_t target) {
    const CaseRunner alone(subject(target).clone(), options_.timeout);
    add_findings(
        report_, alone,
        triage_cases(alone, without_echoes(examinees_[target].state.log.all()), report_, options_));
  }

  void take_outcomes_of(std::size_t target) {
    const std::string& name = subject(target).facts().name;
    take_outcomes(report_, name, checks_, examinees_[target].outcomes,
                  errors_.emplace_back(Curve{name}));
  }

  void conclude_under_laws(std::size_t target) {
    triage_log_of(target);
    take_broken_laws(checks_, examinees_[target].outcomes, findings_on(target));
    take_outcomes_of(target);
    const Examinee& examinee = examinees_[target];
    describe_generic_results(report_, subject(target), examinee.outcomes, examinees_.size() == 1);
    if (examinee.state.base != nullptr && !examinee.state.doubt_about_base) {
      check_rollback(report_, checks_, subject(target), options_, examinee.state);
    }
  }

  void conclude_as_redis(std::size_t target) {
    Examinee& examinee = examinees_[target];
    const TargetFacts& facts = subject(target).facts();
    fold_foreign_outcomes(checks_, examinee.outcomes, examinee.foreign, facts);
    note_refused_elements(report_, examinee.outcomes, facts);
    take_outcomes_of(target);
    // Other checks would report the failures in the log, but --only may have left those out.
    if (std::ranges::none_of(findings_on(target), &Signature::is_failure, &Finding::signature)) {
      triage_log_of(target);
    }
    if (examinee.foreign.format) {
      return;  // the advisories are about readers of Redis's format
    }
    const bool is_whole_run = checks_.size() >= redis_checks().select().size();
    std::vector<Advisory>& advisories = report_.targets[target].advisories;
    advisories =
        check_advisories(runner_, target,
                         {.probes = options_.probes,
                          .sends_triggers = is_whole_run && examinee.state.hangs_left > 0});
    if (!facts.features.has(Feature::keyspace)) {
      std::ranges::for_each(advisories, weigh_for_a_library);
    }
    for (Finding& finding : take_advisories(report_, facts.name, advisories)) {
      report_.add(std::move(finding));
    }
  }

  // The base gets the checks that failed, and the case of each finding.
  void take_known_from(const Target& target) {
    std::vector<const Check*> failed;
    for (std::size_t place = 0; place < checks_.size(); ++place) {
      if (report_.checks[place].result == Result::failed && !needs_a_base(checks_[place])) {
        failed.push_back(checks_[place]);
      }
    }
    std::vector<std::unique_ptr<Target>> alone;
    alone.push_back(target.clone());
    const Report its = failed.empty() ? Report() : conform(std::move(alone), failed, options_);
    Base base(target.clone(), subject(0), options_.timeout);
    base.take_known(report_, its.findings);
    take_known_uninitialised(report_, base, subject(0), options_);
  }

  Clock::time_point start_ = Clock::now();
  Checks checks_;
  const ConformOptions& options_;
  std::vector<Examinee> examinees_;
  CaseRunner runner_;
  Report report_{"conform"};
  std::vector<Curve> errors_;
};

}  // namespace

Report conform(std::vector<std::unique_ptr<Target>> targets, Checks checks,
               const ConformOptions& options, const KnownFailures& known) {
  const std::vector<const Check*> possible = filtered(
      checks, [&](const Check* one) { return known.base != nullptr || !needs_a_base(one); });
  if (possible.empty()) {
    throw InputError(
        "the requirements about stored sketches need a second version. Name the older version with "
        "--base");
  }
  Report report = ConformRun(std::move(targets), possible, options).run(known);
  note_what_was_not_chosen(report, options.catalogue(), checks.size());
  if (possible.size() < checks.size()) {
    report.not_tested.emplace_back(
        "Sketches that an older version stored. To test them, name that version with --base.");
  }
  return report;
}

}  // namespace hllcheck::conformance
