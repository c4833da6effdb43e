#include <algorithm>
#include <cmath>
#include <utility>

#include "conformance/laws/catalogue.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/run/probes.hpp"
#include "harness/system/parallel.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::conformance {
namespace {

struct GenericOutcome : Outcome {
  std::vector<Curve> curves;
  bool broke_down = false;
};

// The quickest of a few tries, so that neither a start nor a busy machine is timed.
double seconds_for_an_element(Target& target, Duration timeout) {
  constexpr std::uint64_t kElements = 3000;
  Case adding;
  add_range(adding, "k", {"e", 1, kElements});
  double least = HUGE_VAL;
  for (int attempt = 0; attempt < 3; ++attempt) {
    const Clock::time_point start = Clock::now();
    if (!replies_to(target, adding, timeout)) {
      return 0;
    }
    least = std::min(least, seconds_since(start));
  }
  return least / kElements;
}

GenericOutcome run_generic_check(GenericTarget& target, const GenericCheck& check,
                                 const GenericOptions& options) {
  constexpr int kMostGenericHangs = 3;
  if (target.hangs >= kMostGenericHangs) {
    return {{Result::not_tested, "the target fails too often to go on", true}};
  }
  std::optional<GenericContext> context;
  bool broke_down = false;
  GenericOutcome outcome{triage_check(check.id, *target.subject.target, [&] {
    try {
      check.run(context.emplace(target, options, check.id));
    } catch (const TargetBrokeDown&) {
      broke_down = true;
      throw;
    }
  })};
  outcome.broke_down = broke_down;
  if (context) {
    outcome.curves = std::move(context->curves);
    outcome.detail = outcome.result == Result::passed ? context->remark : outcome.detail;
  }
  if (std::optional<Finding>& finding = outcome.finding) {
    finding->id = finding->evidence.shown_by.id = check.id;
    finding->title = "Not met: " + std::string(check.sentence);
    finding->actual.who = given_name(target.subject.facts());
  }
  return outcome;
}

// Any case may break any law, so a law's result is known only once all have been triaged.
void take_broken_law(GenericOutcome& outcome, const GenericCheck& check,
                     std::span<const Finding> findings) {
  const auto found = std::ranges::find_if(findings, [&](const Finding& one) {
    return one.id == check.id || (check.law == Law::answers && one.signature.is_failure());
  });
  if (found != findings.end()) {
    outcome.result = Result::failed;
    outcome.detail = found->actual.what;
  } else if (outcome.broke_down && findings.empty()) {
    outcome.detail = "the target failed on one of its cases, and not again";
  }
}

void add_error_curves(Report& report, const GenericTarget& target,
                      std::span<const GenericOutcome> outcomes) {
  const LawTerms& terms = *target.subject.laws;
  Plot plot{.title = "Error against true count, of " + given_name(target.subject.facts()),
            .x_label = "true count",
            .y_label = "error, %",
            .x_is_logarithmic = true,
            .sigma = 100 * terms.standard_error(UINT32_MAX)};
  for (const GenericOutcome& outcome : outcomes) {
    plot.curves.resize(std::max(plot.curves.size(), outcome.curves.size()));
    for (std::size_t at = 0; at < outcome.curves.size(); ++at) {
      const Curve& more = outcome.curves[at];
      plot.curves[at].name = more.name;
      extend(plot.curves[at].points, more.points);
    }
  }
  if (!plot.curves.empty()) {
    report.plots.push_back(std::move(plot));
  }
}

}  // namespace

Subject check_generic(Report& report, std::unique_ptr<Target> opened,
                      std::span<const GenericCheck* const> checks, const GenericOptions& options,
                      Progress& progress) {
  require_pf_commands(*opened, options.timeout, true);
  GenericTarget target{judged_by_laws(std::move(opened), options.precision, options.timeout)};
  target.changes = changes_of_representation(target.subject, options.timeout);
  target.seconds_for_an_element = seconds_for_an_element(*target.subject.target, options.timeout);
  target.subject.target->discard();
  const TargetFacts& facts = target.subject.facts();
  // A running server's other clients come first.
  const std::size_t jobs = facts.is_ours ? options.jobs : 1;

  std::vector<GenericOutcome> outcomes(checks.size());
  std::atomic<std::size_t> done{0};
  in_parallel(checks.size(), jobs, [&](std::size_t turn) {
    const std::size_t place = checks.size() - 1 - turn;  // the longest come last in the list
    progress.show("Checking requirements", done++, checks.size());
    outcomes[place] = run_generic_check(target, *checks[place], options);
  });

  // The runner takes the target itself, which remembers the probes.
  std::vector<Subject> probed;
  probed.push_back(std::exchange(target.subject, target.subject.clone()));
  const CaseRunner runner(std::move(probed), options.timeout);
  std::vector<Finding> findings;
  for (const Reproduction& once : triage_set_up(runner, report)) {
    findings.push_back(make_finding(once, runner.subjects()));
  }
  for (const Reproduction& found :
       triage_cases(runner, target.log.all(), report, {jobs, nullptr, &progress})) {
    findings.push_back(make_finding(found, runner.subjects()));
  }
  Omissions omissions;
  for (std::size_t place = 0; place < checks.size(); ++place) {
    const GenericCheck& check = *checks[place];
    GenericOutcome& outcome = outcomes[place];
    take_broken_law(outcome, check, findings);
    report.checks.push_back({check.id, std::string(check.level()), std::string(check.sentence),
                             facts.name, outcome.result, outcome.detail});
    omissions.add(check.id, facts.name, outcome);
    report.take_in(std::move(outcome.aside));
    if (outcome.finding) {
      report.add(std::move(*outcome.finding));
    }
  }
  for (Finding& finding : findings) {
    report.add(std::move(finding));
  }
  omissions.move_to(report, "requirement");
  if (std::ranges::none_of(outcomes,
                           [](const Outcome& one) { return one.was_tested() || one.is_gap; })) {
    report.add_gap(
        {"All of " + facts.name, "none of the chosen requirements could be tested on it"});
  }
  report.targets.push_back(describe_target(target.subject));
  add_error_curves(report, target, outcomes);
  return std::move(target.subject);
}

}  // namespace hllcheck::conformance
