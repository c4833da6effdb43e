// Sorts what the fuzzers see into observations, and keeps a pending case for each.
#pragma once

#include <mutex>
#include <set>

#include "fuzz/campaign/folder.hpp"
#include "fuzz/runtime/channel.hpp"
#include "harness/system/progress.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck {

/// Any thread may use it, each with a runner of its own.
class InputJudge {
 public:
  InputJudge(const CampaignFolder& folder, Progress& progress)
      : folder_(folder), progress_(progress) {}

  /// Runs a live fuzzer's input on every server, and judges it.
  channel::Outcome try_input(CaseRunner& runner, const Case& source);
  /// Runs saved cases on fresh servers. Only those that open an observation stay pending.
  void examine(CaseRunner& runner, std::span<const Candidate> candidates);

  /// The value of channel::kSkip.
  [[nodiscard]] std::string deaths_to_skip() const;

  [[nodiscard]] std::size_t observation_count() const;
  /// Once the fuzzers have stopped: what is a finding. Notes and gaps go to `results`.
  std::vector<Reproduction> triage(const CaseRunner& runner, Results& results,
                                   CaseTriage how) const;
  /// For when the findings have been saved.
  void drop_pending() const;

 private:
  struct Sorted {
    bool shows_something = false;
    /// The id of an observation that it opens, if any.
    std::string opens;
  };

  Sorted sort_out(const CaseRunner& runner, const Case& source, const Trial& trial);
  void keep_pending(const Case& source, const std::string& id);
  void note_death(const Signature& signature);
  void examine(CaseRunner& runner, const Candidate& candidate);

  const CampaignFolder& folder_;
  Progress& progress_;
  mutable std::mutex mutex_;
  ObservationLog log_;
  std::set<fs::path> pending_;
  Results results_;
  std::map<std::string, std::size_t> deaths_;
  std::vector<Signature> skipped_;
  std::size_t unconfirmed_ = 0;
  Clock::duration time_failing_{};
  Clock::duration time_passing_{};
};

}  // namespace hllcheck
