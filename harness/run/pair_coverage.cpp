#include "harness/run/pair_coverage.hpp"

namespace hllcheck::harness {

void PairCoverage::add(const Trial& trial) {
  if (trial.plan.circumstances.empty()) {
    return;
  }
  std::size_t reached = trial.plan.exchanges.size();
  for (const Execution& execution : trial.executions) {
    if (const std::optional<Failure>& failure = execution.transcript.failure) {
      reached = std::min(reached, failure->exchange ? *failure->exchange + 1 : 0);
    } else if (execution.prediction) {
      reached = std::min(reached, execution.transcript.replies.size());
    }
  }
  std::set<hll::InputClass> inputs;
  for (std::size_t at = 0; at < reached; ++at) {
    if (is_pf_command(trial.plan.exchanges[at].command)) {
      inputs.insert((*trial.executions.back().prediction)[at].input);
    }
  }
  inputs.erase(hll::InputClass::unknown);
  for (const Circumstance one : trial.plan.circumstances.list()) {
    const auto any = [&](const auto& test) {
      return std::ranges::any_of(trial.executions, [&](const Execution& execution) {
        return execution.prediction && test(execution.transcript);
      });
    };
    if (!any([&](const Transcript& transcript) { return !transcript.witnessed.has(one); })) {
      met[one].insert(inputs.begin(), inputs.end());
      left_out.erase(one);
    } else if (any([&](const Transcript& transcript) {
                 return transcript.without_evidence.has(one);
               })) {
      leave_out({{one,
                  {SkipReason::Type::unsafe,
                   "the server reports too little to confirm that the circumstance is set up"}}});
    } else if (!trial.has_failure()) {
      leave_out({{one,
                  {SkipReason::Type::refused,
                   "could not confirm that the commands ran " + phrase_of({one})}}});
    }
  }
}

void PairCoverage::leave_out(const SkippedCircumstances& more) {
  for (const auto& [one, skip_reason] : more) {
    if (!met.contains(one)) {
      left_out.insert_or_assign(one, skip_reason);
    }
  }
}

}  // namespace hllcheck::harness
