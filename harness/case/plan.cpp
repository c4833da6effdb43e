#include "harness/case/plan.hpp"

#include <algorithm>
#include <set>

namespace hllcheck::harness {
namespace {

// No valid value comes near this, and reading one back would cost more than the rest of a case.
constexpr std::size_t kLargestReadBack = 8 << 20;

// All that is read back is held in memory, so a very long case is read back less often.
constexpr std::size_t kMostCommandsReadBack = 10'000;

bool is_pf_step(const Step& step) {
  return spec_of(step.front().bytes()).role <= CommandSpec::Role::pf_debug;
}

bool leaves_transaction_open(const hll::Command& command, bool was_open) {
  if (hll::same_word(command[0], "MULTI")) {
    return was_open || command.size() == 1;
  }
  return was_open && !hll::same_word(command[0], "EXEC") && !hll::same_word(command[0], "DISCARD");
}

}  // namespace

std::size_t Plan::exchange_of(std::size_t step) const {
  std::size_t exchange = 0;
  while (exchanges.at(exchange).step != step) {
    ++exchange;
  }
  return exchange;
}

std::size_t Plan::command_of(std::size_t exchange) const {
  while (exchanges.at(exchange).is_readback) {
    --exchange;
  }
  return exchange;
}

Plan make_plan(const Case& source, bool reads_back) {
  Plan plan{.circumstances = source.circumstances};
  std::set<std::string> all_keys;
  std::set<std::string> huge_keys;
  std::vector<std::string> keys;
  bool in_transaction = false;
  auto pf_commands_left = static_cast<std::size_t>(std::ranges::count_if(source.steps, is_pf_step));
  plan.read_back_interval = reads_back ? 1 + pf_commands_left / kMostCommandsReadBack : 1;
  plan.exchanges.reserve(source.steps.size() + 2 * pf_commands_left / plan.read_back_interval);
  for (std::size_t step = 0; step < source.steps.size(); ++step) {
    hll::Command command = expand(source.steps[step]);
    in_transaction = leaves_transaction_open(command, in_transaction);
    if (const auto feature = feature_needed(command)) {
      plan.needs.add(*feature);
    }
    const auto named = keys_of(command);
    plan.can_be_undone = plan.can_be_undone && named;
    const auto in_order = named.value_or(std::span<const std::string>());
    keys.assign(in_order.begin(), in_order.end());
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    if (hll::same_word(command[0], "SET") && command.size() > 2) {
      if (command[2].size() > kLargestReadBack) {
        huge_keys.insert(command[1]);
      } else {
        huge_keys.erase(command[1]);
      }
    }
    const bool read_back = reads_back && is_pf_command(command) &&
                           --pf_commands_left % plan.read_back_interval == 0 && !in_transaction;
    plan.exchanges.push_back({std::move(command), step, false, in_transaction});
    for (const std::string& key : keys) {
      all_keys.insert(key);
      if (read_back && !huge_keys.contains(key)) {
        plan.exchanges.push_back({{"GET", key}, step, true});
      }
    }
  }
  plan.keys.assign(all_keys.begin(), all_keys.end());
  return plan;
}

}  // namespace hllcheck::harness
