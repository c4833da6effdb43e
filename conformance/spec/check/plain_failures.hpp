// Crashes and hangs that were met in some circumstance, and need none.
#pragma once

#include <mutex>

#include "harness/run/observation.hpp"

namespace hllcheck::conformance {

/// Shared by the checks of one target, on any thread. Each circumstance would meet the same
/// failures again, and pay for each with a new server.
class PlainFailures {
 public:
  /// For a trial on one subject, in no circumstance.
  void note(const Case& source, const Trial& trial) {
    // What needs an odd setting says nothing of other cases.
    if (trial.has_failure() && !trial.plan.needs.has(Feature::sparse_limit)) {
      const std::lock_guard lock(mutex_);
      log_.add(source, std::nullopt, trial, {0}, trial.judgement({0}).differences.back());
    }
  }

  [[nodiscard]] bool could_repeat(const Trial& trial) const {
    const std::lock_guard lock(mutex_);
    return log_.could_repeat(trial, [](const Observation& seen) {
      return seen.signature.kind == Kind::hang || seen.count >= kEnoughRepeats;
    });
  }

  [[nodiscard]] std::vector<Observation> all() const {
    const std::lock_guard lock(mutex_);
    return log_.all();
  }

 private:
  static constexpr std::size_t kEnoughRepeats = 3;

  mutable std::mutex mutex_;
  ObservationLog log_;
};

}  // namespace hllcheck::conformance
