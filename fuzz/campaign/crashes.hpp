// The crashes that a campaign has found, and which inputs its fuzzers skip because of them.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "fuzz/runtime/known_crash.hpp"
#include "harness/compile/toolchain.hpp"
#include "harness/system/crash_state.hpp"

namespace hllcheck::fuzz {

/// An input that is skipped for looking like a known crash might have shown another.
enum class Skipping {
  /// Skips a kind of input that hangs, or that has only repeated known crashes many times.
  sparingly,
  /// Skips a kind of input after it has crashed only a few times.
  readily
};

/// For one thread at a time.
class Crashes {
 public:
  void add(const KnownCrash& crash, const CrashState& state);
  /// From now on, the input with this hash is always skipped.
  void add_input(std::size_t hash);

  /// Counts a crash that has not been pinned on a step, if the plan is of a kind that is skipped
  /// already, and it did not crash in a new way.
  bool add_if_repeat(const Plan& plan, const CasePrediction& prediction, const CrashState& state);

  [[nodiscard]] bool could_repeat(const Plan& plan, const CasePrediction& prediction) const;
  /// The variables of channel.hpp.
  [[nodiscard]] Arguments settings(Skipping skipping) const;

 private:
  struct Count {
    KnownCrash crash;
    /// How often it has crashed since it last crashed in a new way.
    std::size_t times = 0;
  };

  [[nodiscard]] std::vector<KnownCrash> skipped(Skipping skipping) const;

  std::map<std::string, Count> counts_;
  std::set<CrashState> states_;
  std::deque<std::size_t> inputs_;
};

}  // namespace hllcheck::fuzz
