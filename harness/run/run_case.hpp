// The one way to run and judge a case, and the one way to try it again.
#pragma once

#include <map>

#include "harness/run/case_runner.hpp"
#include "harness/run/fault_key.hpp"

namespace hllcheck::harness {

struct JudgedCase {
  Trial trial;
  /// If it is set, the case did not run, or a target refused a step. Nothing was judged.
  std::optional<SkipReason> skipped;
  /// Each subject against the oracle, and each later subject against the first.
  std::map<Comparison, Judgement> judgements;
  /// If the case has circumstances and something differs: the same steps without them. Whatever
  /// shows there too has been removed from `judgements`.
  std::unique_ptr<JudgedCase> plain;

  [[nodiscard]] const std::vector<Difference>& differences(Comparison comparison = {}) const {
    return judgements.at(comparison).differences;
  }
};

/// A caller's own reason not to run a case that the targets could run.
using CaseFilter = std::function<std::optional<SkipReason>(const Trial&)>;

/// Throws CheckError if a target cannot be started, and Interrupted.
JudgedCase run_case(CaseRunner& runner, const Case& source, RunOptions options,
                    const CaseFilter& filter = {});

/// Some bugs need a pipeline, and others can be pinned only without one.
inline constexpr std::array kEachWay{kCarefully, RunOptions{.fresh = true}};

/// Runs a prepared trial in each of these ways until `shows` finds in it what is looked for. A case
/// that may corrupt memory need not fail every time, so it gets four tries.
bool confirm(CaseRunner& runner, Trial& trial, const std::function<bool()>& shows,
             std::span<const RunOptions> ways = kEachWay);

/// Whether a subject went wrong in a trial as another program did on the same case: at the same
/// step, and in the same way. `crash` is that of the other program.
bool fails_alike(const Trial& trial, std::size_t subject, const Difference& difference,
                 const CrashState& crash, const ProgramPair* programs = nullptr);

}  // namespace hllcheck::harness
