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
    met[one].insert(inputs.begin(), inputs.end());
  }
}

}  // namespace hllcheck
