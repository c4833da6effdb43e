#include "conformance/replay/replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "conformance/laws/laws.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/case/case_file.hpp"
#include "harness/judge/contrast.hpp"
#include "harness/report/calls.hpp"
#include "harness/report/report_parts.hpp"
#include "harness/run/probes.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck::conformance {
namespace {

// The case of a requirement is judged as that requirement judged it. Where the oracle was not its
// judge, the requirement draws it again from the same seed.
void check_as_requirement(Report& report, const CaseRunner& runner, std::size_t subject,
                          Check requirement, const CaseFile& file) {
  if (!file.aspect.empty()) {
    requirement.check = [&, aspect = aspect_named(file.aspect)](CheckContext& context) {
      context.judge(aspect, file.content);
    };
  }
  if (requirement.topic == kStoredTopic) {
    requirement.check = [&](CheckContext& context) { check_stored_case(context, file); };
  }
  Subject judged = runner.subjects()[subject].clone();
  judged.profile = file.profile.empty() ? &hll::newest_profile() : judged.profile;
  TargetState state;
  CheckOutcome outcome =
      run_check(requirement, judged, {{runner.timeout(), file.seed.value_or(1)}}, state);
  report.take_in(std::move(outcome.aside));
  if (outcome.finding) {
    report.add(std::move(*outcome.finding));
  } else if (!outcome.was_tested()) {
    report.add_gap({requirement.id + " on " + judged.facts().name, outcome.detail});
  }
}

void add_outcomes(Replay& result, const Trial& trial, std::size_t subject) {
  const Transcript& transcript = trial.executions[subject].transcript;
  const std::string& who = result.report.targets[subject].name;
  for (std::size_t at = 0; at < transcript.replies.size(); ++at) {
    if (const Exchange& exchange = trial.plan.exchanges[at]; !exchange.is_readback) {
      result.steps[exchange.step].second.push_back({who, show(transcript.replies[at])});
    }
  }
  if (const std::optional<Failure>& failure = transcript.failure) {
    const std::size_t at = failure->exchange.value_or(trial.plan.exchanges.size() - 1);
    result.steps[trial.plan.exchanges[at].step].second.push_back({who, failure->detail});
  }
}

// Of the exchanges that the oracle does not model, those in which each target replies the same each
// time. Times and random replies do not.
std::set<std::size_t> steady_exchanges(CaseRunner& runner, const Case& source, const Trial& trial,
                                       std::span<const std::size_t> ran) {
  constexpr int kRounds = 6;
  std::set<std::size_t> steady;
  for (std::size_t at = 0;
       at < trial.plan.exchanges.size() && ran.size() > 1 && !trial.has_failure(); ++at) {
    if (std::ranges::all_of(ran, [&](std::size_t subject) {
          const Execution& execution = trial.executions[subject];
          const hll::Prediction& prediction = (*execution.prediction)[at];
          return !prediction.reply && prediction.input == hll::InputClass::unknown &&
                 !execution.prediction->is_unsafe() && at < execution.transcript.replies.size();
        })) {
      steady.insert(at);
    }
  }

  for (int round = 0; round < kRounds && !steady.empty(); ++round) {
    for (const std::size_t subject : ran) {
      const Transcript now =
          runner.run(source, kCarefully, Comparison{subject}).executions[subject].transcript;
      std::erase_if(steady, [&](std::size_t at) {
        return at >= now.replies.size() ||
               now.reply(at) != trial.executions[subject].transcript.reply(at);
      });
    }
  }
  return steady;
}

// Lists the steps at which only survival could be judged. It is a gap if the case tested nothing.
void account_for_undefined(Report& report, const Trial& trial, std::size_t subject) {
  const Execution& execution = trial.executions[subject];
  const CasePrediction& predictions = *execution.prediction;
  const std::string& target = report.targets[subject].name;
  std::vector<std::string> undefined;
  bool tested = false;
  for (std::size_t at = 0; at < predictions.size(); ++at) {
    const Exchange& exchange = trial.plan.exchanges[at];
    if (!exchange.is_readback && !predictions[at].reply && !trial.steady.contains(at)) {
      undefined.push_back(std::to_string(exchange.step + 1));
    }
    tested = tested || trial.steady.contains(at) ||
             (is_pf_command(exchange.command) && predictions[at].input != hll::InputClass::unknown);
  }
  if (!undefined.empty() && report.targets[subject].profile != kGenericProfile) {
    report.not_tested.push_back(fmt::format(
        "The reply of {} at step{} {}: hllcheck does not know the correct reply, so it checked "
        "only that the target does not crash or hang.",
        target, undefined.size() > 1 ? "s" : "", abridged(joined(undefined, ", "), 60)));
  }
  if (!tested) {
    report.add_gap(
        {"The case on " + target,
         "the case has no PF command whose result hllcheck can predict, so nothing was tested"});
  }
  for (const Circumstance one : trial.plan.circumstances.list()) {
    if (!execution.transcript.witnessed.has(one) && !execution.transcript.failure) {
      report.add_gap({"The case on " + target,
                      fmt::format("could not confirm that the case ran {}", facts_of(one).phrase)});
    }
  }
}

std::string replay_headline(const Report& report, const std::string& id,
                            std::span<const std::size_t> ran) {
  const auto saved =
      std::ranges::find_if(report.findings, [&](const Finding& one) { return one.id == id; });
  if (saved != report.findings.end()) {
    std::vector<std::string> showing;
    std::vector<std::string> others;
    for (const std::size_t subject : ran) {
      const std::string& target = report.targets[subject].name;
      const bool shows = std::any_of(saved, report.findings.end(), [&](const Finding& one) {
        return one.id == id && contains(one.targets, target);
      });
      (shows ? showing : others).push_back(target);
    }
    return fmt::format("the finding {} reproduces on {}{}.", id, joined(showing, " and "),
                       others.empty() ? "" : ", but not on " + joined(others, " or "));
  }
  if (!report.findings.empty()) {
    const Finding& worst = report.findings.front();
    const std::size_t others = causes_in(report.findings).size() - 1;
    // In a difference between two targets, neither is known to be wrong.
    const bool is_difference =
        contains(mapped(report.targets, &TargetReport::name), worst.expected.who);
    const std::string what =
        is_difference ? fmt::format("{} and {} behave differently at step {}.", worst.expected.who,
                                    worst.actual.who, worst.evidence.step + 1)
                      : fmt::format("the case fails on {}. {}", listed_with(worst.targets, " and "),
                                    as_sentence(full_title(worst)));
    return fmt::format(
        "{}{}{}", id.empty() ? "" : "the finding " + id + " does not reproduce, but ", what,
        others == 0 ? "" : " See below for " + counted(others, "more finding") + ".");
  }
  if (!report.gaps.empty()) {
    return report.targets.size() == 1
               ? "incomplete. The case could not be checked."
               : "incomplete. The case could not be checked on at least one of the targets.";
  }
  return id.empty() ? "the case passes."
                    : "the case passes. The finding " + id + " does not reproduce.";
}

// Returns whether the case ran, so that it can be judged.
bool replay_on(Replay& result, CaseRunner& runner, const Case& source, Trial& trial,
               std::size_t subject) {
  Target& target = *runner.subjects()[subject].target;
  const std::string what = "The case on " + target.facts().name;
  return result.report.attempt(what, [&] {
    for (const auto& [one, skip_reason] : target.arrange(trial.plan.circumstances)) {
      throw CheckError(
          fmt::format("the case cannot run {}: {}", facts_of(one).phrase, skip_reason.reason));
    }
    if (const std::optional<SkipReason> skip_reason = target.reason_to_skip(trial.plan)) {
      const bool is_unsafe = skip_reason->type == SkipReason::Type::unsafe;
      throw CheckError(
          skip_reason->reason +
          (is_unsafe ? ". Replay the case on a test server instead: in place of the address, give "
                       "a version such as redis@8.8.0, or the path of a redis-server"
                     : ""));
    }
    Trial own = runner.prepare(source, Comparison{subject});
    confirm(runner, own, [&] { return !own.judgement({subject}).differences.empty(); });
    trial.executions[subject] = std::move(own.executions[subject]);
    add_outcomes(result, trial, subject);
    if (const std::optional<SkipReason> skip_reason = trial.refused_step(subject)) {
      throw CheckError(skip_reason->reason);
    }
  });
}

void triage_replay(Report& report, const CaseRunner& runner, const Trial& trial, const Case& source,
                   std::span<const std::size_t> ran) {
  ObservationLog log;
  for (const std::size_t subject : ran) {
    for (const Difference& difference : trial.judgement({subject}).differences) {
      log.add(source, std::nullopt, trial, {subject}, difference);
    }
  }
  for (const std::size_t subject : ran.subspan(std::min<std::size_t>(ran.size(), 1))) {
    for (const Difference& difference : trial.judgement({subject, ran[0]}).differences) {
      log.add(source, std::nullopt, trial, {subject, ran[0]}, difference);
    }
  }
  std::vector<Observation> observations = log.all();
  for (Observation& one : observations) {
    one.needs_shrinking = false;
  }
  std::vector<Reproduction> found = triage_cases(runner, observations, report);
  // Where two differ, the one that departs from the oracle is to blame.
  const auto pairs = std::stable_partition(
      found.begin(), found.end(), [](const Reproduction& one) { return !one.comparison.against; });
  for (auto one = found.begin(); one != found.end(); ++one) {
    const auto is_same = [&](const Reproduction& other) {
      return other.difference.signature == one->difference.signature;
    };
    if (one < pairs || std::none_of(found.begin(), pairs, is_same)) {
      report.add(make_finding(*one, runner.subjects()));
    }
  }
}

Subject subject_for(const CaseFile& file, std::unique_ptr<Target> target, Duration timeout) {
  if (file.profile == kGenericProfile) {
    return judged_by_laws(std::move(target), file.precision.value_or(kUsualPrecision), timeout);
  }
  const hll::Profile* chosen = hll::find_profile(file.profile);
  const hll::Profile* profile = chosen != nullptr ? chosen : &detect_profile(*target, timeout);
  const char* role = target->facts().role();
  return {std::move(target), profile, role};
}

}  // namespace

Replay replay(const CaseFile& file, std::vector<std::unique_ptr<Target>> targets,
              Duration timeout) {
  const Clock::time_point start = Clock::now();
  Replay result;
  result.circumstances = file.content.circumstances;
  Report& report = result.report;
  std::vector<Subject> subjects;
  for (std::unique_ptr<Target>& target : targets) {
    subjects.push_back(subject_for(file, std::move(target), timeout));
    report.targets.push_back(describe_target(subjects.back()));
    report.targets.back().advisories =
        unchecked_advisories("replay does not test known vulnerabilities");
  }
  if (std::ranges::all_of(subjects,
                          [](const Subject& one) { return one.laws && one.laws->is_library; })) {
    for (const SketchCall& call : calls_of(file.content)) {
      result.steps.push_back({call.text + (call.size.empty() ? "" : "  # " + call.size), {}});
    }
  } else {
    for (const Step& step : file.content.steps) {
      result.steps.push_back({to_text(step), {}});
    }
  }

  CaseRunner runner(std::move(subjects), timeout);
  Trial trial = runner.prepare(file.content);
  if (trial.plan.read_back_interval > 1) {
    report.not_tested.push_back(
        fmt::format("The stored values after most steps: the case is so long that they are checked "
                    "only after 1 PF command in {}, and after the last one.",
                    grouped(trial.plan.read_back_interval)));
  }
  std::vector<std::size_t> ran;
  for (std::size_t subject = 0; subject < runner.subjects().size(); ++subject) {
    if (replay_on(result, runner, file.content, trial, subject)) {
      ran.push_back(subject);
    }
  }
  report.attempt("The comparison of the commands whose replies hllcheck cannot predict", [&] {
    runner.compare_too(trial.steady = steady_exchanges(runner, file.content, trial, ran));
  });
  for (const std::size_t subject : ran) {
    account_for_undefined(report, trial, subject);
  }
  const bool is_generic = file.profile == kGenericProfile;
  const Check* requirement = (is_generic ? generic_checks() : redis_checks()).find(file.id);
  if (requirement != nullptr && (!is_generic || requirement->topic == kStoredTopic)) {
    for (const std::size_t subject : ran) {
      check_as_requirement(report, runner, subject, *requirement, file);
    }
  } else {
    triage_replay(report, runner, trial, file.content, ran);
  }
  add_findings(report, runner, triage_set_up(runner, report));
  report.settle();
  report.headline = replay_headline(report, file.id, ran);
  report.counts = {{"cases", 1}, {"commands", file.content.steps.size()}};
  report.seconds = seconds_since(start);
  return result;
}

void print_replay(Page& page, const Replay& result) {
  const ReportParts parts(result.report, page);
  page.add(parts.verdict());
  Report without_advisories;
  without_advisories.targets = result.report.targets;
  for (TargetReport& target : without_advisories.targets) {
    target.advisories.clear();
  }
  page.add(ReportParts(without_advisories, page).targets());
  page.heading(result.circumstances.empty() ? "Steps"
                                            : "Steps, " + phrase_of(result.circumstances));
  for (std::size_t i = 0; i < result.steps.size(); ++i) {
    page.line(2, {fmt::format("{}. {}", i + 1, abridged(result.steps[i].first, 92))});
    std::vector<Row> rows;
    for (const Side& side : result.steps[i].second) {
      rows.push_back({{side.who, Tone::faint}, side.what});
    }
    page.table(6, rows);
  }
  page.add(parts.findings());
  page.add(parts.remarks());
}

}  // namespace hllcheck::conformance
