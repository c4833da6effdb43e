// Sorts what the fuzzers see into observations, and keeps a pending case for each.
#pragma once

#include "fuzz/campaign/crashes.hpp"
#include "fuzz/campaign/folder.hpp"
#include "fuzz/campaign/sightings.hpp"
#include "fuzz/runtime/channel.hpp"
#include "harness/run/pair_coverage.hpp"

namespace hllcheck::fuzz {

/// What every subject can run of a fuzzer's input. There may be no step left.
Case plain_form(const CaseRunner& runner, const Case& input);

/// The case without the steps that have this command.
Case without_command(Case whole, std::string_view command);

/// The circumstances that show what a command propagates and signals.
Circumstances circumstances_of_effects();

/// Any thread may use it, each with a runner of its own.
class InputJudge {
 public:
  struct Options {
    /// Only failures count.
    bool crashes_only = false;
    /// The code under test runs inside the fuzzers, so a fuzzer's crash is its crash.
    bool in_process = false;
    /// What is seen is triaged at once, to tell whether to go on.
    bool fails_fast = false;
  };

  InputJudge(const CampaignFolder& folder, Progress& progress, Options options, Known known,
             const CaseRunner& runner);

  /// Runs a live fuzzer's input on every server, and judges it.
  channel::Outcome try_input(CaseRunner& runner, const Case& input);
  /// Runs saved cases on fresh servers. Only those that open an observation stay pending.
  void examine(CaseRunner& runner, std::span<const Candidate> candidates);

  /// Runs plain steps in circumstances that the runner has arranged. True only if the case ran and
  /// the servers showed that all of its circumstances held.
  bool try_in_circumstances(CaseRunner& runner, const Case& source);

  /// The variables of channel.hpp that say which inputs to skip.
  [[nodiscard]] Arguments inputs_to_skip(Skipping skipping) const;
  [[nodiscard]] bool would_repeat_a_crash(const Trial& trial) const;
  void add_gap(Gap gap);

  [[nodiscard]] Sightings& sightings() { return sightings_; }
  [[nodiscard]] bool has_seen_enough() const {
    return options_.fails_fast && sightings_.has_new_finding();
  }
  /// Once the fuzzers have stopped: adds the findings, notes and gaps.
  void triage(const CaseRunner& runner, Results& results, const RunContext& how);
  /// The cases of an earlier campaign's findings that show nothing when they are run.
  [[nodiscard]] const std::vector<fs::path>& not_seen_again() const { return not_seen_again_; }
  /// Removes the pending cases. Call it once the findings have been saved.
  void drop_pending() const;

 private:
  /// Records a difference. True if it is the first of its kind.
  bool observe(const CaseRunner& runner, const Case& source, const Trial& trial,
               std::size_t subject, const Difference& difference);

  // These return whether the case shows a bug.
  bool record(const CaseRunner& runner, const Case& source, const JudgedCase& judged);
  bool try_on_fresh_servers(CaseRunner& runner, const Case& source, const Candidate& candidate);
  bool try_each_form(CaseRunner& runner, const Candidate& candidate);
  bool keep_as_unconfirmed(const CaseRunner& runner, const Case& source, const Candidate& candidate,
                           std::string_view text);

  [[nodiscard]] bool would_end_the_server(const Trial& trial) const;
  JudgedCase run_in_circumstances(CaseRunner& runner, const Case& source);
  void probe_circumstances(CaseRunner& runner, Circumstances circumstances);
  void keep_pending(const Case& source, const std::string& id);
  void add_note(std::string note);
  void triage_if_failing_fast(const CaseRunner& runner);
  void examine(CaseRunner& runner, const Candidate& candidate);

  const CampaignFolder& folder_;
  Progress& progress_;
  Options options_;
  mutable std::mutex mutex_;
  Sightings sightings_;
  std::set<fs::path> pending_;
  std::vector<fs::path> not_seen_again_;
  Results results_;
  Crashes crashes_;
  PairCoverage coverage_;
  /// The circumstances in which probe_circumstances() has run its case to the end.
  Circumstances probed_;
  std::size_t unconfirmed_ = 0;
  std::atomic<std::size_t> left_out_as_repeats_{0};
  Clock::duration time_failing_{};
  Clock::duration time_passing_{};
};

}  // namespace hllcheck::fuzz
