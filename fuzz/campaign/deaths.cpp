#include "fuzz/campaign/deaths.hpp"

#include <fmt/format.h>

#include "fuzz/runtime/channel.hpp"

namespace hllcheck {
namespace {

// Skipping a kind of valid input blinds the fuzzer to much else, so that takes several deaths.
std::size_t deaths_before_skipping(const KnownDeath& death, Skipping skipping) {
  const Signature& signature = death.signature;
  if (signature.kind == Kind::hang) {
    return 1;
  }
  if (skipping == Skipping::sparingly) {
    return 8;
  }
  return is_valid_data(signature.input) && !death.needs_a_low_limit() ? 3 : 1;
}

}  // namespace

void Deaths::add(const KnownDeath& death, const CrashState& state) {
  if (death.signature.is_fatal()) {
    Count& count = counts_.try_emplace(death.line(), Count{death}).first->second;
    const bool is_new = state.is_distinctive() && states_.insert(state).second;
    count.times = is_new ? 1 : count.times + 1;
  }
}

void Deaths::add_input(std::size_t hash) {
  constexpr std::size_t kMostInputs = 2000;
  inputs_.push_front(hash);
  inputs_.resize(std::min(inputs_.size(), kMostInputs));
}

std::vector<KnownDeath> Deaths::skipped(Skipping skipping) const {
  std::vector<KnownDeath> deaths;
  for (const auto& [line, count] : counts_) {
    if (count.times >= deaths_before_skipping(count.death, skipping)) {
      deaths.push_back(count.death);
    }
  }
  return deaths;
}

bool Deaths::could_repeat(const Plan& plan, const Forecast& forecast) const {
  return would_repeat(skipped(Skipping::readily), plan, forecast);
}

bool Deaths::add_if_repeat(const Plan& plan, const Forecast& forecast, const CrashState& state) {
  if ((state.is_distinctive() && !states_.contains(state)) || !could_repeat(plan, forecast)) {
    return false;
  }
  for (auto& [line, count] : counts_) {
    count.times += would_repeat({count.death}, plan, forecast) ? 1U : 0U;
  }
  return true;
}

Arguments Deaths::settings(Skipping skipping) const {
  std::string lines;
  for (const KnownDeath& death : skipped(skipping)) {
    lines += death.line();
  }
  return {fmt::format("{}={}", channel::kSkip, lines),
          fmt::format("{}={}", channel::kSkipInputs, fmt::join(inputs_, " "))};
}

}  // namespace hllcheck
