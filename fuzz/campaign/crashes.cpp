#include "fuzz/campaign/crashes.hpp"

#include <fmt/ranges.h>

#include "fuzz/runtime/channel.hpp"

namespace hllcheck::fuzz {
namespace {

// Skipping a kind of valid input blinds the fuzzer to much else, so that takes several crashes.
std::size_t crashes_before_skipping(const KnownCrash& crash, Skipping skipping) {
  const Signature& signature = crash.signature;
  if (signature.kind == Kind::hang) {
    return 1;
  }
  if (skipping == Skipping::sparingly) {
    return 8;
  }
  return is_valid_data(signature.input) && !crash.needs_a_low_limit() ? 3 : 1;
}

}  // namespace

void Crashes::add(const KnownCrash& crash, const CrashState& state) {
  if (crash.signature.is_fatal()) {
    Count& count = counts_.try_emplace(crash.line(), Count{crash}).first->second;
    const bool is_new = state.is_distinctive() && states_.insert(state).second;
    count.times = is_new ? 1 : count.times + 1;
  }
}

void Crashes::add_input(std::size_t hash) {
  constexpr std::size_t kMostInputs = 2000;
  inputs_.push_front(hash);
  inputs_.resize(std::min(inputs_.size(), kMostInputs));
}

std::vector<KnownCrash> Crashes::skipped(Skipping skipping) const {
  std::vector<KnownCrash> crashes;
  for (const auto& [line, count] : counts_) {
    if (count.times >= crashes_before_skipping(count.crash, skipping)) {
      crashes.push_back(count.crash);
    }
  }
  return crashes;
}

bool Crashes::could_repeat(const Plan& plan, const CasePrediction& prediction) const {
  return would_repeat(skipped(Skipping::readily), plan, prediction);
}

bool Crashes::add_if_repeat(const Plan& plan, const CasePrediction& prediction,
                            const CrashState& state) {
  if ((state.is_distinctive() && !states_.contains(state)) || !could_repeat(plan, prediction)) {
    return false;
  }
  for (auto& [line, count] : counts_) {
    count.times += would_repeat({count.crash}, plan, prediction) ? 1U : 0U;
  }
  return true;
}

Arguments Crashes::settings(Skipping skipping) const {
  const std::string lines =
      fmt::to_string(fmt::join(mapped(skipped(skipping), &KnownCrash::line), ""));
  return {fmt::format("{}={}", channel::kSkip, lines),
          fmt::format("{}={}", channel::kSkipInputs, fmt::join(inputs_, " "))};
}

}  // namespace hllcheck::fuzz
