#include "harness/triage/reproduce.hpp"

#include "harness/run/survey.hpp"
#include "harness/shrink/shrinker.hpp"

namespace hllcheck {
namespace {

constexpr int kTriesWhenRisky = 4;

// Shrinking is bounded by effort, so that one seed gives one case; the clock is only a backstop.
constexpr int kShrinkingEffort = 1500;
constexpr int kRestartEffort = 25;
constexpr int kHangEffort = 400;
constexpr Duration kLongestShrinking{10000};

bool is_unpinned(const Signature& signature) { return signature.command == kUnpinnedCommand; }

std::optional<Reproduction> seen_in(const Trial& trial, const Case& source, Comparison comparison,
                                    const Signature& signature, RunOptions options) {
  for (Difference& difference : trial.judgement(comparison).differences) {
    const Signature& found = difference.signature;
    const bool matches = is_unpinned(signature) ? found.kind == signature.kind : found == signature;
    if (matches && !is_unpinned(found)) {
      const Transcript& transcript = trial.executions[comparison.target].transcript;
      const std::optional<Failure> failure = found.is_failure() ? transcript.failure : std::nullopt;
      return Reproduction{comparison, std::move(difference), source, failure, options};
    }
  }
  return std::nullopt;
}

bool is_alike(const Observation& observation, const Case& source, const Difference& difference) {
  return !observation.is_alike || observation.is_alike(source, difference);
}

void add_with_clean_up(const CaseRunner& runner, Comparison comparison, Case& history,
                       const Case& earlier) {
  const Trial trial = runner.prepare(earlier, comparison);
  if (runner.obstacle_to(trial.plan) || is_risky(*trial.executions[comparison.target].forecast)) {
    return;  // it did not run, or ran on a server of its own
  }
  history.add_all(earlier);
  if (trial.plan.needs.has(Feature::sparse_limit)) {
    history.add(set_sparse_limit(runner.subjects()[comparison.target].facts().sparse_limit));
  }
  history.add({"DEL", "k"});
  history.steps.back().insert(history.steps.back().end(), trial.plan.keys.begin(),
                              trial.plan.keys.end());
}

int effort_of(const Execution& execution, RunOptions options) {
  const std::optional<Failure>& failure = execution.transcript.failure;
  if (failure && failure->type == Failure::Type::hang) {
    return kHangEffort;
  }
  return failure || options.fresh || is_risky(*execution.forecast) ? kRestartEffort : 1;
}

Case shrink_case(CaseRunner& runner, const Observation& observation, const Reproduction& large,
                 RunOptions options) {
  const Signature& signature = large.difference.signature;
  const Comparison comparison = large.comparison;
  int effort = 0;
  const Deadline deadline = after(kLongestShrinking);
  return shrink(large.shown_by, [&](const Case& candidate) {
    if (effort > kShrinkingEffort || Clock::now() > deadline) {
      return Attempt::give_up;
    }
    throw_if_interrupted();
    Trial trial = runner.prepare(candidate, comparison);
    const Execution& execution = trial.executions[comparison.target];
    if (runner.obstacle_to(trial.plan) || !could_show(trial.plan, *execution.forecast, signature)) {
      return Attempt::passes;
    }
    runner.run(trial, options);
    effort += effort_of(execution, options);
    const std::optional<Reproduction> seen =
        seen_in(trial, candidate, comparison, signature, options);
    return seen && is_alike(observation, candidate, seen->difference) ? Attempt::still_fails
                                                                      : Attempt::passes;
  });
}

}  // namespace

std::optional<Reproduction> reproduce(CaseRunner& runner, const Case& source, Comparison comparison,
                                      const Signature& signature, RunOptions options) {
  Trial trial = runner.prepare(source, comparison);
  const bool risky = is_risky(*trial.executions[comparison.target].forecast);
  for (int tries = risky && signature.is_fatal() ? kTriesWhenRisky : 1; tries > 0; --tries) {
    runner.run(trial, options);
    if (std::optional<Reproduction> seen = seen_in(trial, source, comparison, signature, options)) {
      return seen;
    }
  }
  return std::nullopt;
}

std::optional<Reproduction> reproduce(CaseRunner& runner, const Observation& observation,
                                      const Generator* generator) {
  const auto again = [&](const Case& source, bool stepwise) {
    // A hang was already waited out in full on a fresh server, and will be again once it is shrunk.
    const RunOptions options{
        true, stepwise, observation.needs_shrinking && observation.signature.kind == Kind::hang};
    return reproduce(runner, source, observation.comparison, observation.signature, options);
  };
  for (const Occurrence& seen : observation.occurrences) {
    Case cut = seen.source;
    cut.steps.resize(seen.difference.step + 1);
    const bool may_cut = observation.needs_shrinking && cut != seen.source &&
                         is_alike(observation, cut, seen.difference);
    std::optional<Reproduction> found = may_cut ? again(cut, true) : std::nullopt;
    for (const bool stepwise : {true, false}) {
      found = found ? found : again(seen.source, stepwise);
    }
    if (found) {
      return found;
    }
  }
  // An earlier case may have left its mark on the server.
  const std::size_t number =
      generator == nullptr ? 0 : observation.occurrences.front().case_number.value_or(0);
  const std::size_t available = number % kCasesInBlock;
  for (std::size_t earlier = 1; earlier < 4 * available; earlier *= 4) {
    Case history;
    for (std::size_t at = number - std::min(earlier, available); at < number; ++at) {
      add_with_clean_up(runner, observation.comparison, history, generator->at(at));
    }
    history.add_all(generator->at(number));
    if (std::optional<Reproduction> found = again(history, false)) {
      return found;
    }
  }
  return std::nullopt;
}

// Sharing a server is far quicker, but one attempt may then mislead the next.
Reproduction shrunk(CaseRunner& runner, const Observation& observation, const Reproduction& large) {
  const Signature& signature = large.difference.signature;
  const bool stepwise = large.options.stepwise;
  for (const bool fresh : {!stepwise, true}) {
    const Case small = shrink_case(runner, observation, large, {fresh, stepwise, true});
    if (std::optional<Reproduction> found =
            reproduce(runner, small, large.comparison, signature, {true, stepwise})) {
      return *found;
    }
    if (fresh || signature.kind == Kind::hang) {
      break;
    }
  }
  Reproduction kept = large;
  // A reply that is only slow passed for a hang so far.
  kept.confirmed = signature.kind != Kind::hang ||
                   reproduce(runner, large.shown_by, large.comparison, signature, {true, stepwise});
  kept.options.impatient = false;
  return kept;
}

}  // namespace hllcheck
