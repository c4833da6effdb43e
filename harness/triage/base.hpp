// The target that a change starts from. A bug that it has too is not the fault of the change.
#pragma once

#include <map>
#include <mutex>
#include <span>

#include "harness/run/run_case.hpp"
#include "harness/triage/causes.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::harness {

/// Any thread may use it.
class Base {
 public:
  /// A fuzzer asks about each difference, so the first try is on a server that is already running.
  static constexpr std::array kThoroughly{RunOptions{.stepwise = true}, RunOptions{.fresh = true}};
  /// Shrinking asks too often to afford a fresh server each time.
  static constexpr std::array kWithoutRestart{RunOptions{.stepwise = true}, RunOptions{}};

  /// It is judged as `changed` is.
  Base(std::unique_ptr<Target> target, const Subject& changed, Duration timeout);

  [[nodiscard]] const Subject& subject() const { return runner_.subjects().front(); }

  /// Whether the case goes wrong on it at the same step and in the same way. Throws CheckError if
  /// it cannot be started.
  bool shows(const Case& source, const Difference& difference, const CrashState& crash,
             std::span<const RunOptions> ways = kThoroughly);
  bool shows(const Finding& finding);

  /// Moves each finding that it shows too to the known ones. `its_own` are its findings in the same
  /// checks, for those that no case shows.
  void take_known(Results& results, std::span<const Finding> its_own = {});

 private:
  [[nodiscard]] bool is_same_finding(const Finding& own, const Finding& changed) const;
  bool survives(const Finding& finding, std::span<const Finding> its_own);
  bool shows_on(CaseRunner& runner, const Case& source, const Difference& difference,
                const CrashState& crash, std::span<const RunOptions> ways) const;

  std::mutex mutex_;
  CaseRunner runner_;
  ProgramPair programs_;
};

/// Says so in the finding.
void mark_as_on_base(Finding& finding);

}  // namespace hllcheck::harness
