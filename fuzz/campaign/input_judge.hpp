// Sorts what the fuzzers see into observations, and keeps a pending case for each.
#pragma once

#include <mutex>
#include <set>

#include "fuzz/campaign/folder.hpp"
#include "fuzz/runtime/channel.hpp"
#include "fuzz/runtime/known_death.hpp"
#include "harness/system/progress.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck {

/// Any thread may use it, each with a runner of its own.
class InputJudge {
 public:
  struct Options {
    /// Only failures count.
    bool crashes_only = false;
    /// The fuzzers hold the code under test, so what befalls them befalls it.
    bool in_process = false;
  };

  InputJudge(const CampaignFolder& folder, Progress& progress)
      : InputJudge(folder, progress, {false}) {}
  InputJudge(const CampaignFolder& folder, Progress& progress, Options options)
      : folder_(folder), progress_(progress), options_(options) {}

  /// Runs a live fuzzer's input on every server, and judges it.
  channel::Outcome try_input(CaseRunner& runner, const Case& input);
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

  /// Those that count against a subject.
  [[nodiscard]] std::vector<Difference> faults_among(std::vector<Difference> differences,
                                                     const CaseRunner& runner, const Trial& trial,
                                                     std::size_t subject) const;
  void observe(const CaseRunner& runner, const Case& source, const Trial& trial,
               std::size_t subject, const Difference& difference, Sorted& sorted);
  Sorted try_on_fresh_servers(CaseRunner& runner, const Case& source, bool was_fatal);
  Sorted keep_as_unconfirmed(const CaseRunner& runner, const Case& source,
                             const Candidate& candidate, std::string_view text);
  Sorted sort_out(const CaseRunner& runner, const Case& source, const Trial& trial);
  void keep_pending(const Case& source, const std::string& id);
  void note_death(const KnownDeath& death);
  void examine(CaseRunner& runner, const Candidate& candidate);

  const CampaignFolder& folder_;
  Progress& progress_;
  Options options_;
  mutable std::mutex mutex_;
  ObservationLog log_;
  std::set<fs::path> pending_;
  Results results_;
  std::map<std::string, std::size_t> deaths_;
  std::vector<KnownDeath> skipped_;
  std::size_t unconfirmed_ = 0;
  Clock::duration time_failing_{};
  Clock::duration time_passing_{};
};

}  // namespace hllcheck
