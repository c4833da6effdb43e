// Sorts what the fuzzers see into observations, and keeps a pending case for each.
#pragma once

#include <mutex>
#include <set>

#include "fuzz/campaign/crashes.hpp"
#include "fuzz/campaign/folder.hpp"
#include "fuzz/campaign/sightings.hpp"
#include "fuzz/runtime/channel.hpp"
#include "harness/run/pair_coverage.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::fuzz {

/// What every subject can run of a fuzzer's input. There may be no step left.
Case plain_form(const CaseRunner& runner, const Case& input);

/// Those in which what a command propagates and signals can be seen.
Circumstances circumstances_of_effects();

/// Any thread may use it, each with a runner of its own.
class InputJudge {
 public:
  struct Options {
    /// Only failures count.
    bool crashes_only = false;
    /// The fuzzers hold the code under test, so what befalls them befalls it.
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

  /// Runs plain steps in circumstances that the runner has arranged. False if it could not.
  bool try_in_circumstances(CaseRunner& runner, const Case& source);

  /// The variables of channel.hpp that say which inputs to skip.
  [[nodiscard]] Arguments inputs_to_skip(Skipping skipping) const;
  [[nodiscard]] bool would_repeat_a_crash(const Trial& trial) const;

  [[nodiscard]] Sightings& sightings() { return sightings_; }
  [[nodiscard]] bool has_seen_enough() const {
    return options_.fails_fast && sightings_.has_new_finding();
  }
  /// Once the fuzzers have stopped: adds the findings, notes and gaps.
  void triage(const CaseRunner& runner, Results& results, const RunContext& how);
  /// The cases of an earlier campaign's findings that show nothing when they are run.
  [[nodiscard]] const std::vector<fs::path>& not_seen_again() const { return not_seen_again_; }
  /// For when the findings have been saved.
  void drop_pending() const;

 private:
  struct Sorted {
    bool shows_something = false;
    /// The id of an observation that it opens, if any.
    std::string opens;
  };

  /// Those that count against a subject.
  [[nodiscard]] std::vector<Difference> bugs_among(std::vector<Difference> differences,
                                                   const CaseRunner& runner, const Trial& trial,
                                                   std::size_t subject) const;
  [[nodiscard]] bool counts(const CaseRunner& runner, const Case& source, std::size_t subject,
                            const Difference& difference) const;
  void observe(const CaseRunner& runner, const Case& source, const Trial& trial,
               std::size_t subject, const Difference& difference, Sorted& sorted);
  Sorted try_on_fresh_servers(CaseRunner& runner, const Case& source, const Candidate& candidate);
  Sorted try_with_effects(CaseRunner& runner, const Case& plain);
  Sorted try_each_form(CaseRunner& runner, const Candidate& candidate);
  std::optional<Sorted> sort_out_in_circumstances(CaseRunner& runner, const Case& source);
  Sorted keep_as_unconfirmed(const CaseRunner& runner, const Case& source,
                             const Candidate& candidate, std::string_view text);
  Sorted sort_out(const CaseRunner& runner, const Case& source, const JudgedCase& judged);
  Sorted sort_out_with_plain(const CaseRunner& runner, const Case& source,
                             const JudgedCase& judged);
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
  std::size_t unconfirmed_ = 0;
  Clock::duration time_failing_{};
  Clock::duration time_passing_{};
};

}  // namespace hllcheck::fuzz
