#include "harness/triage/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>

#include "harness/system/crash_log.hpp"
#include "harness/system/crash_state.hpp"
#include "harness/system/parallel.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::harness {
namespace {

// A command that goes wrong on valid data will also go wrong on damage that it never notices.
bool is_explained_by(const Reproduction& damaged, const Reproduction& known) {
  const Signature& its = damaged.difference.signature;
  const Signature& signature = known.difference.signature;
  return known.confirmed && known.comparison == damaged.comparison &&
         is_valid_data(signature.input) && signature.command == its.command &&
         known.spares_the_first == damaged.spares_the_first &&
         known.fault().crashes_like({signature, damaged.fault().crash}) &&
         (signature.kind == its.kind || (!signature.is_failure() && !its.is_failure()));
}

// One line of source that fails one check is one bug, which valid data shows best.
bool is_same_undefined_behaviour(const Reproduction& damaged, const Reproduction& known) {
  const auto place = [](const Reproduction& one) {
    const std::string& log = one.failure->log;
    return log.substr(0, log.find("runtime error"));
  };
  const Signature& its = damaged.difference.signature;
  const Signature& signature = known.difference.signature;
  return its.is_undefined_behaviour() && signature.is_undefined_behaviour() && known.confirmed &&
         known.comparison == damaged.comparison && !is_valid_data(its.input) &&
         is_valid_data(signature.input) && place(known) == place(damaged);
}

OtherCauses other_causes_of(const CaseRunner& runner, const Observation& observation) {
  const auto is_shared = [&](std::size_t i) { return runner.subjects()[i].target->is_shared(); };
  const Comparison& comparison = observation.comparison;
  return {is_shared(comparison.target) || is_shared(comparison.against.value_or(comparison.target)),
          observation.occurrences.front().keys_vanished};
}

std::optional<Reproduction> triage_case(CaseRunner runner, const Observation& observation,
                                        const Generator* generator, Results& results) {
  const Occurrence& seen = observation.occurrences.front();
  const Signature& signature = observation.signature;
  const std::string& target = runner.subjects()[observation.comparison.target].facts().name;
  if (signature.field == kWordingField && !observation.wording_matters) {
    results.add_note(fmt::format("{} uses a different error message for {}: {} instead of {}",
                                 target, seen.source.steps[seen.difference.step][0].bytes(),
                                 seen.difference.actual, seen.difference.expected));
    return std::nullopt;
  }
  Reproduction best{observation.comparison, seen.difference, seen.source, seen.failure};
  Retry retry = Retry::not_made;
  const std::optional<std::string> error = error_in([&] {
    std::optional<Reproduction> again = reproduce(runner, observation, generator);
    retry = again || (observation.repeat_work && observation.repeat_work()) ? Retry::reproduced
                                                                            : Retry::passed;
    if (again) {
      best = std::move(*again);
      best = observation.needs_shrinking ? shrunk(runner, observation, best) : best;
      retry = best.confirmed ? retry : Retry::passed;
    }
  });
  const Confirmation confirmation =
      confirmation_of(signature, retry, other_causes_of(runner, observation));
  const std::string what =
      fmt::format("{} on {} ({})", signature.id(), target, seen.difference.actual);
  if (retry == Retry::not_made) {
    results.add_gap({"An attempt to reproduce " + what, error.value_or("")});
  } else if (confirmation == Confirmation::note) {
    results.add_note(what + " occurred once, but did not reproduce on a freshly started server.");
  }
  best.confirmed = confirmation == Confirmation::confirmed;
  best.was_tried_again = retry != Retry::not_made;
  best.occurrences = observation.count;
  best.spares_the_first = observation.spares_the_first;
  return confirmation <= Confirmation::unconfirmed ? std::optional(best) : std::nullopt;
}

// A value that reads back wrong only while a later command is in the same pipeline was changed by
// that command, in place, before the reply was sent. So that command is to blame.
Signature signature_with_blame(const Reproduction& shown) {
  Signature signature = shown.difference.signature;
  if (shown.options.stepwise || !shown.shown_by.circumstances.empty() ||
      (signature.kind != Kind::bytes && signature.kind != Kind::registers)) {
    return signature;
  }
  for (const Exchange& one : make_plan(shown.shown_by, false).exchanges) {
    if (one.step > shown.difference.step && is_pf_command(one.command)) {
      signature.command = label_of(one.command);
      signature.field = kSharedValueField;
      break;
    }
  }
  return signature;
}

std::vector<Reproduction> without_repeats(const CaseRunner& runner,
                                          const std::vector<Reproduction>& found) {
  std::map<std::tuple<Comparison, std::string, bool>, Reproduction> by_fault;
  for (const Reproduction& one : found) {
    const auto any_other = [&](bool (*test)(const Reproduction&, const Reproduction&)) {
      return std::ranges::any_of(
          found, [&](const Reproduction& known) { return &known != &one && test(one, known); });
    };
    if (any_other(is_same_undefined_behaviour) ||
        (any_other(is_explained_by) &&
         damage_is_incidental(runner.prepare(one.shown_by, one.comparison), one.comparison.target,
                              one.difference))) {
      continue;
    }
    const auto [entry, is_new] =
        by_fault.try_emplace({one.comparison, one.fault().text(), one.spares_the_first}, one);
    if (Reproduction& kept = entry->second; !is_new) {
      const std::size_t occurrences = kept.occurrences + one.occurrences;
      kept = kept.confirmed ? kept : one;
      kept.occurrences = occurrences;
    }
  }
  return mapped(by_fault, [](const auto& entry) { return entry.second; });
}

}  // namespace

std::vector<Reproduction> triage_cases(const CaseRunner& runner,
                                       std::span<const Observation> observations, Results& results,
                                       const RunContext& context, const Generator* generator) {
  std::vector<std::optional<Reproduction>> outcomes(observations.size());
  std::vector<Results> remarks(observations.size());
  std::atomic<std::size_t> done{0};
  in_parallel(observations.size(), runner.jobs(context.jobs), [&](std::size_t i) {
    context.progress->show("Reproducing and shrinking the findings", done++, observations.size());
    outcomes[i] = triage_case(runner.clone(), observations[i], generator, remarks[i]);
  });
  std::vector<Reproduction> found;
  for (std::size_t i = 0; i < observations.size(); ++i) {
    results.take_in(std::move(remarks[i]));
    if (outcomes[i]) {
      found.push_back(std::move(*outcomes[i]));
    }
  }
  return without_repeats(runner, found);
}

std::vector<Reproduction> triage_in_passing(const CaseRunner& runner,
                                            std::vector<Observation> observations,
                                            Results& results) {
  std::erase_if(observations, [&](const Observation& one) {
    return one.signature.field == kWordingField ||
           confirmation_of(one.signature, Retry::passed, other_causes_of(runner, one)) ==
               Confirmation::note;
  });
  for (Observation& one : observations) {
    one.needs_shrinking = false;
  }
  std::vector<Reproduction> found = triage_cases(runner, observations, results);
  std::erase_if(found, [](const Reproduction& one) { return one.confirmed; });
  return found;
}

// Each is tried again as it first ran. With values read back that were not then, a target with a
// format or a hash of its own would differ at an earlier step, and so seem to differ only once.
std::vector<Reproduction> triage_set_up(const CaseRunner& runner, Results& results) {
  std::map<bool, ObservationLog> by_reading_back;
  for (std::size_t subject = 0; subject < runner.subjects().size(); ++subject) {
    const Target& target = *runner.subjects()[subject].target;
    for (const SetUpRun& run : target.set_up_runs()) {
      const Trial trial = runner.trial_of(subject, run);
      std::vector<Difference> differences = trial.judgement({subject}).differences;
      if (!runner.subjects()[subject].laws) {
        drop_tolerated(differences, target.facts().features, trial.plan,
                       *trial.executions[subject].prediction);
      }
      for (const Difference& difference : differences) {
        const Signature& signature = difference.signature;
        const bool is_telling = signature.kind == Kind::crash || is_valid_data(signature.input);
        if (is_telling && !trial.refused_step(subject)) {
          by_reading_back[run.reads_back].add(run.source, std::nullopt, trial, {subject},
                                              difference);
        }
      }
    }
  }
  std::vector<Reproduction> found;
  for (const auto& [reads_back, log] : by_reading_back) {
    CaseRunner as_before = runner.clone();
    as_before.set_reading_back(reads_back);
    extend(found, triage_in_passing(as_before, log.all(), results));
  }
  return found;
}

Finding make_finding(const Reproduction& reproduction, std::span<const Subject> subjects) {
  Difference difference = reproduction.difference;
  const Signature& signature = difference.signature = signature_with_blame(reproduction);
  const Comparison& comparison = reproduction.comparison;
  const Subject& subject = subjects[comparison.target];
  const Subject& reference = subjects[comparison.against.value_or(comparison.target)];
  const Failure failure = reproduction.failure.value_or(Failure{});
  const std::string error = sanitizer_summary(failure.log);
  Finding finding{
      .id = signature.id(),
      .signature = signature,
      .title = title_of(difference, subject),
      .targets = {subject.facts().name},
      .expected = {comparison.against ? reference.facts().name : "expected", difference.expected},
      .actual = {given_name(subject.facts()),
                 difference.actual + (error.empty() ? "" : ": " + error)},
      .evidence = {.shown_by = {reproduction.shown_by, signature.id(),
                                signature.is_failure() ? "" : std::string(reference.profile->name)},
                   .step = difference.step,
                   .signal = failure.signal,
                   .log = failure.log,
                   .occurrences = reproduction.occurrences,
                   .confirmed = reproduction.confirmed,
                   .was_tried_again = reproduction.was_tried_again},
      .origin = Origin::a_case};
  if (subject.laws) {
    finding.evidence.shown_by.profile = kGenericProfile;
    finding.evidence.shown_by.precision = subject.laws->precision;
    finding.evidence.is_of_calls = subject.laws->is_library;
  }
  if (const Circumstances held = reproduction.shown_by.circumstances; !held.empty()) {
    finding.title += ", " + phrase_of(held);
    finding.remarks.push_back({"circumstances", names_of(held), ""});
  }
  finding.severity = severity_of(finding);
  return finding;
}

void add_findings(Results& results, const CaseRunner& runner, std::span<const Reproduction> found) {
  for (const Reproduction& one : found) {
    results.add(make_finding(one, runner.subjects()));
  }
}

}  // namespace hllcheck::harness
