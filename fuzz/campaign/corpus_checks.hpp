// What a campaign does with its corpus besides mutating it: the checks that are too slow for every
// input, or that need another build.
#pragma once

#include "fuzz/campaign/cost_search.hpp"
#include "harness/triage/uninitialised.hpp"

namespace hllcheck::fuzz {

class CorpusChecks {
 public:
  explicit CorpusChecks(const CampaignSetup& setup) : setup_(setup) {}

  /// When the corpus is checked. Costly inputs are searched for briefly after the first round, and
  /// at length at the end. Only the end uses all circumstances.
  enum class When { before_fuzzing, after_first_round, at_the_end };
  /// Checks the inputs that are new since the last call, and gives what they show to the judge.
  void run(When when);
  /// Tries the findings under MemorySanitizer, and adds the costs, the counts and what was left
  /// out.
  void conclude(Report& report);

  /// Uses of uninitialised memory that the base has too.
  [[nodiscard]] const std::vector<Finding>& findings_on_base() const {
    return of_initialisation_.known;
  }

  /// The inputs in their plain form, and the cases of earlier findings.
  const std::vector<Case>& corpus();

 private:
  void check_initialisation(std::span<const Case> cases);
  void run_in(Circumstances wanted, std::span<const Case> cases);
  InitialisationCheck* initialisation();

  CampaignSetup setup_;
  std::set<fs::path> read_;
  std::vector<Case> corpus_;
  std::size_t checked_ = 0;
  std::optional<CostSearch> costs_;
  std::optional<std::unique_ptr<InitialisationCheck>> initialisation_;
  Results of_initialisation_;
  std::size_t checked_for_initialisation_ = 0;
  std::mutex mutex_;
  Results of_the_rest_;
  std::size_t run_in_circumstances_ = 0;
  std::size_t left_for_time_ = 0;
};

}  // namespace hllcheck::fuzz
