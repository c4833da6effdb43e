#include "harness/run/observation.hpp"

#include "harness/system/crash_state.hpp"

namespace hllcheck::harness {
namespace {

bool lost_a_key(const Trial& trial, std::size_t subject) {
  const Execution& execution = trial.executions[subject];
  for (std::size_t at = 0; at < execution.transcript.replies.size(); ++at) {
    const hll::Reply& reply = execution.transcript.replies[at];
    const std::optional<hll::Reply>& predicted = (*execution.prediction)[at].reply;
    const bool finds_nothing = reply.type == hll::Reply::Type::nil ||
                               (reply == hll::Reply::integer(0) &&
                                !hll::same_word(trial.plan.exchanges[at].command[0], "PFADD"));
    if (finds_nothing && predicted && *predicted != reply) {
      return true;
    }
  }
  return false;
}

// Where memory may be corrupted, surviving one case proves nothing.
bool spares_the_first(const Trial& trial, Comparison comparison, const Difference& difference,
                      const CrashState& crash) {
  const Execution& first = trial.executions.front();
  if (comparison.target == 0 || !difference.signature.is_failure() || !first.prediction ||
      first.prediction->is_unsafe()) {
    return false;
  }
  return !first.transcript.failure ||
         (trial.judgement({0}).differences.back().step >= difference.step &&
          !fails_alike(trial, 0, difference, crash));
}

}  // namespace

bool ObservationLog::add(const Case& source, std::optional<std::size_t> case_number,
                         const Trial& trial, Comparison comparison, const Difference& difference) {
  constexpr std::size_t kOccurrencesKept = 3;
  const Signature& signature = difference.signature;
  Occurrence occurrence{source, case_number, difference};
  for (std::size_t step = 0; step <= difference.step; ++step) {
    occurrence.bytes += extent_of(source.steps[step]).bytes;
  }
  if (signature.is_failure()) {
    occurrence.failure = trial.executions[comparison.target].transcript.failure;
  }
  occurrence.keys_vanished = lost_a_key(trial, comparison.target) ||
                             lost_a_key(trial, comparison.against.value_or(comparison.target));
  occurrence.changes_settings = trial.plan.needs.has(Feature::sparse_limit);
  const bool incidental = damage_is_incidental(trial, comparison.target, difference);
  const FaultKey fault = occurrence.fault();
  const bool spares = spares_the_first(trial, comparison, difference, fault.crash);
  const Observation first{
      .comparison = comparison, .signature = signature, .spares_the_first = spares};
  Observation& seen =
      entries_.try_emplace({comparison, fault.text(), incidental, spares}, first).first->second;
  std::vector<Occurrence>& kept = seen.occurrences;
  kept.push_back(std::move(occurrence));
  std::sort(kept.begin(), kept.end(), [](const auto& a, const auto& b) {
    const auto order = [](const Occurrence& one) {
      return std::tuple(one.keys_vanished, !one.source.circumstances.empty(), one.changes_settings,
                        one.bytes, one.case_number);
    };
    return order(a) < order(b);
  });
  kept.resize(std::min(kept.size(), kOccurrencesKept));
  return ++seen.count == 1;
}

std::vector<Observation> ObservationLog::all() const {
  std::vector<Observation> all;
  for (const auto& [key, seen] : entries_) {
    all.push_back(seen);
  }
  return all;
}

bool damage_is_incidental(const Trial& trial, std::size_t subject, const Difference& difference) {
  const CasePrediction& predictions = *trial.executions[subject].prediction;
  const std::optional<hll::Reply>& reply =
      predictions[trial.plan.exchange_of(difference.step)].reply;
  return !is_valid_data(difference.signature.input) &&
         difference.signature.field != kAcceptanceField && reply && !reply->is_error();
}

}  // namespace hllcheck::harness
