#include "harness/triage/reproduce.hpp"

#include "harness/run/survey.hpp"
#include "harness/shrink/shrinker.hpp"
#include "harness/system/crash_state.hpp"

namespace hllcheck::harness {
namespace {

// Shrinking is bounded by effort, so that one seed gives one case; the clock is only a backstop.
constexpr int kShrinkingEffort = 1500;
constexpr int kRestartEffort = 25;
constexpr int kHangEffort = 400;
constexpr Duration kLongestShrinking{10000};
constexpr std::size_t kMostStepsTidied = 16;

bool is_unpinned(const Signature& signature) { return signature.command == kUnpinnedCommand; }

// Whether an earlier difference may be the reason for a later one. Laws are grouped by their shrunk
// cases, and a crash is known by its state, so there only a wrong cached count matters.
bool could_explain(const Difference& earlier, const Signature& later) {
  const Signature& its = earlier.signature;
  const bool is_the_same =
      its.kind == later.kind && its.command == later.command && its.field == later.field;
  return leaves_a_wrong_cache(earlier) ||
         (!later.is_failure() && later.kind != Kind::law && !is_the_same &&
          its.kind != Kind::bytes && its.field != kWordingField);
}

std::optional<Reproduction> seen_in(const Trial& trial, const Case& source, Comparison comparison,
                                    const Signature& signature, RunOptions options) {
  std::set<std::string> follows;
  for (Difference& difference : trial.judgement(comparison).differences) {
    const Signature& found = difference.signature;
    const bool matches = is_unpinned(signature) ? found.kind == signature.kind : found == signature;
    if (matches && !is_unpinned(found)) {
      const Transcript& transcript = trial.executions[comparison.target].transcript;
      const std::optional<Failure> failure = found.is_failure() ? transcript.failure : std::nullopt;
      return Reproduction{.comparison = comparison,
                          .difference = std::move(difference),
                          .shown_by = source,
                          .failure = failure,
                          .options = options,
                          .follows = std::move(follows)};
    }
    if (could_explain(difference, signature)) {
      follows.insert(found.command + " " + std::string(name(found.kind)) + " " + found.field);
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
  if (runner.reason_to_skip(trial.plan) ||
      is_risky(*trial.executions[comparison.target].prediction)) {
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
  return failure || options.fresh || is_risky(*execution.prediction) ? kRestartEffort : 1;
}

// Counts the steps that the oracle cannot follow, or that use a value which no PF command would
// store.
std::size_t invalid_steps(const Trial& trial, std::size_t subject) {
  const CasePrediction& prediction = *trial.executions[subject].prediction;
  std::size_t invalid = 0;
  for (std::size_t at = 0; at < prediction.size(); ++at) {
    const Exchange& exchange = trial.plan.exchanges[at];
    const std::optional<hll::Reply>& reply = prediction[at].reply;
    const bool is_odd = is_pf_command(exchange.command) ? !is_valid_data(prediction[at].input)
                                                        : !reply || reply->is_error();
    invalid += !exchange.is_readback && is_odd ? 1U : 0U;
  }
  return invalid + (trial.plan.exchanges.back().in_transaction ? 1U : 0U);
}

// A smaller case may crash elsewhere, get another kind of reply, or be wrong at a step only because
// an earlier one now is. Each of those is another bug.
bool is_same_bug(const Observation& observation, const Reproduction& large,
                 const Reproduction& seen) {
  const ReplyGist& before = large.difference.actual_reply;
  const ReplyGist& now = seen.difference.actual_reply;
  return seen.fault().crashes_like(large.fault()) &&
         (large.difference.signature.kind != Kind::reply ||
          (now.type == before.type && now.word == before.word)) &&
         std::ranges::includes(large.follows, seen.follows) &&
         is_alike(observation, seen.shown_by, seen.difference);
}

// Each step, and each two neighbours, such as MULTI and EXEC around nothing.
std::vector<Case> with_fewer_steps(const Case& whole) {
  std::vector<Case> all;
  for (const std::size_t length : {2U, 1U}) {
    for (std::size_t end = whole.steps.size(); end >= length && length < whole.steps.size();
         --end) {
      std::vector<Step>& steps = all.emplace_back(whole).steps;
      const auto last = steps.begin() + static_cast<std::ptrdiff_t>(end);
      steps.erase(last - static_cast<std::ptrdiff_t>(length), last);
    }
  }
  return all;
}

Case shrink_case(CaseRunner& runner, const Observation& observation, const Reproduction& large,
                 RunOptions options, bool& gave_up) {
  const Signature& signature = large.difference.signature;
  const Comparison comparison = large.comparison;
  int effort = 0;
  const std::size_t invalid =
      invalid_steps(runner.prepare(large.shown_by, comparison), comparison.target);
  const Deadline deadline = after(kLongestShrinking);
  return shrink(large.shown_by, [&](const Case& candidate) {
    gave_up = effort > kShrinkingEffort || Clock::now() > deadline;
    if (gave_up) {
      return Attempt::give_up;
    }
    throw_if_interrupted();
    Trial trial = runner.prepare(candidate, comparison);
    const Execution& execution = trial.executions[comparison.target];
    if (runner.reason_to_skip(trial.plan) ||
        !could_show(trial.plan, *execution.prediction, signature) ||
        invalid_steps(trial, comparison.target) > invalid) {
      return Attempt::passes;
    }
    runner.run(trial, options);
    effort += effort_of(execution, options);
    const std::optional<Reproduction> seen =
        seen_in(trial, candidate, comparison, signature, options);
    return seen && is_same_bug(observation, large, *seen) ? Attempt::still_fails : Attempt::passes;
  });
}

// The first smaller case that shows the same bug. If its class of input changes, it must change to
// valid data.
std::optional<Reproduction> with_a_step_less(CaseRunner& runner, const Observation& observation,
                                             const Reproduction& large, bool may_change_input) {
  const Comparison comparison = large.comparison;
  const std::size_t invalid =
      invalid_steps(runner.prepare(large.shown_by, comparison), comparison.target);
  const RunOptions options{!large.options.stepwise, large.options.stepwise};
  for (const Case& candidate : with_fewer_steps(large.shown_by)) {
    throw_if_interrupted();
    Trial trial = runner.prepare(candidate, comparison);
    if (runner.reason_to_skip(trial.plan) || invalid_steps(trial, comparison.target) > invalid) {
      continue;
    }
    runner.run(trial, options);
    for (const Difference& difference : trial.judgement(comparison).differences) {
      Signature wanted = large.difference.signature;
      if (may_change_input && is_valid_data(difference.signature.input)) {
        wanted.input = difference.signature.input;
      }
      std::optional<Reproduction> seen = seen_in(trial, candidate, comparison, wanted, options);
      if (seen && is_same_bug(observation, large, *seen)) {
        return seen;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Reproduction without_stray_steps(CaseRunner& runner, const Observation& observation,
                                 const Reproduction& large, bool may_change_input) {
  if (large.difference.signature.kind == Kind::hang ||
      large.shown_by.steps.size() > kMostStepsTidied) {
    return large;
  }
  Reproduction best = large;
  while (std::optional<Reproduction> smaller =
             with_a_step_less(runner, observation, best, may_change_input)) {
    best = std::move(*smaller);
  }
  std::optional<Reproduction> again =
      best.shown_by == large.shown_by
          ? std::nullopt
          : reproduce(runner, best.shown_by, best.comparison, best.difference.signature,
                      {true, large.options.stepwise});
  if (again) {
    again->occurrences = large.occurrences;
  }
  return again.value_or(large);
}

std::optional<Reproduction> reproduce(CaseRunner& runner, const Case& source, Comparison comparison,
                                      const Signature& signature, RunOptions options) {
  Trial trial = runner.prepare(source, comparison);
  std::optional<Reproduction> seen;
  const auto shows = [&] {
    seen = seen_in(trial, source, comparison, signature, options);
    return seen.has_value();
  };
  confirm(runner, trial, shows, {&options, 1});
  return seen;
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

// Shrinking on one server is far quicker, but one attempt may then mislead the next. So the result
// is confirmed, and if that fails, shrinking starts over on fresh servers.
Reproduction shrunk(CaseRunner& runner, const Observation& observation, const Reproduction& large) {
  const Signature& signature = large.difference.signature;
  const bool stepwise = large.options.stepwise;
  for (const bool fresh : {!stepwise, true}) {
    bool gave_up = false;
    const Case small = shrink_case(runner, observation, large, {fresh, stepwise, true}, gave_up);
    if (std::optional<Reproduction> found =
            reproduce(runner, small, large.comparison, signature, {true, stepwise})) {
      return gave_up ? without_stray_steps(runner, observation, *found, false) : *found;
    }
    if (fresh || signature.kind == Kind::hang) {
      break;
    }
  }
  Reproduction kept = large;
  // Until now a short timeout was used, so a slow reply may have passed for a hang.
  kept.confirmed = signature.kind != Kind::hang ||
                   reproduce(runner, large.shown_by, large.comparison, signature, {true, stepwise});
  kept.options.short_timeout = false;
  return kept;
}

}  // namespace hllcheck::harness
