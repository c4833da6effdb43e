// Runs all the cases of a generator, and gathers what differs by signature.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "harness/generate/generator.hpp"
#include "harness/run/observation.hpp"
#include "harness/run/pair_coverage.hpp"
#include "harness/system/run_context.hpp"

namespace hllcheck::harness {

/// Cases run in blocks, each on fresh servers, so that what came before a case is the same in every
/// run, however many threads there are.
inline constexpr std::size_t kCasesInBlock = 1200;

struct Tally {
  /// How much of valid data was compared with the first subject.
  struct Compared {
    std::size_t counts = 0;
    std::size_t values = 0;
  };

  std::size_t cases = 0;
  /// The steps of those cases; the reads of stored values come on top.
  std::size_t commands = 0;
  /// By subject.
  std::map<std::size_t, Compared> compared;
  std::map<SkipReason, std::size_t> left_out;
  /// Cases not run because they would repeat a failure that has already cost too much time.
  std::size_t skipped = 0;
  PairCoverage coverage;
  bool is_whole = false;
};

/// Compares each subject with the oracle and with the first subject. Where two subjects differ, one
/// of them must also differ from the oracle, so that is not reported again.
class Survey {
 public:
  /// If it throws, what was seen until then is kept.
  void run(const CaseRunner& runner, const Generator& generator, const RunContext& context,
           bool stops_at_a_difference);

  [[nodiscard]] std::vector<Observation> observations() const { return log_.all(); }
  [[nodiscard]] const Tally& tally() const { return tally_; }

 private:
  bool would_repeat_a_costly_failure(const Trial& trial);
  /// Gives the circumstances that could be set up.
  Circumstances arrange(CaseRunner& runner, Circumstances wanted);
  /// Each of these returns whether the subjects differ.
  bool take(CaseRunner& runner, std::optional<std::size_t> number, const Case& source);
  bool record(std::optional<std::size_t> number, const Case& source, const JudgedCase& judged);

  std::mutex mutex_;
  ObservationLog log_;
  std::set<std::string> with_huge_replies_;
  Tally tally_;
  std::size_t failures_ = 0;
};

}  // namespace hllcheck::harness
