#include "harness/run/pair_coverage.hpp"

namespace hllcheck {

void PairCoverage::add(const Trial& trial) {
  if (trial.plan.circumstances.empty()) {
    return;
  }
  std::size_t reached = trial.plan.exchanges.size();
  for (const Execution& execution : trial.executions) {
    if (const std::optional<Failure>& failure = execution.transcript.failure) {
      reached = std::min(reached, failure->exchange ? *failure->exchange + 1 : 0);
    } else if (execution.forecast) {
      reached = std::min(reached, execution.transcript.replies.size());
    }
  }
  std::set<hll::InputClass> inputs;
  for (std::size_t at = 0; at < reached; ++at) {
    if (is_pf_command(trial.plan.exchanges[at].command)) {
      inputs.insert((*trial.executions.back().forecast)[at].input);
    }
  }
  inputs.erase(hll::InputClass::unknown);
  for (const Circumstance one : trial.plan.circumstances.list()) {
    const auto any = [&](const auto& test) {
      return std::any_of(trial.executions.begin(), trial.executions.end(),
                         [&](const Execution& execution) {
                           return execution.forecast && test(execution.transcript);
                         });
    };
    if (!any([&](const Transcript& transcript) { return !transcript.witnessed.has(one); })) {
      met[one].insert(inputs.begin(), inputs.end());
      left_out.erase(one);
    } else if (any([&](const Transcript& transcript) {
                 return transcript.without_evidence.has(one);
               })) {
      leave_out({{one, {Obstacle::Type::withheld, "the server has no way to show that it holds"}}});
    } else if (!trial.has_failure()) {
      leave_out({{one, {Obstacle::Type::refused, "the server does not show that it held"}}});
    }
  }
}

void PairCoverage::leave_out(const Unarranged& more) {
  for (const auto& [one, obstacle] : more) {
    if (!met.contains(one)) {
      left_out.insert_or_assign(one, obstacle);
    }
  }
}

}  // namespace hllcheck
