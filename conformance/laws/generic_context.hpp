// One run of one check of the generic profile, as the check sees it.
#pragma once

#include <atomic>
#include <mutex>

#include "harness/generate/random.hpp"
#include "harness/report/report.hpp"
#include "harness/run/observation.hpp"

namespace hllcheck::conformance {

struct GenericOptions {
  unsigned precision = kUsualPrecision;
  std::uint64_t seed = 1;
  bool thorough = false;
  std::size_t jobs = 1;
  Duration timeout = kDefaultTimeout;
};

/// What the checks of one target share, on any thread.
struct GenericTarget {
  Subject subject;
  /// The sizes at which it was seen to change its representation.
  std::vector<std::uint64_t> changes;
  /// How long it takes to add one element.
  double seconds_for_an_element = 0;
  std::atomic<int> hangs{0};
  /// For the log.
  std::mutex mutex;
  ObservationLog log;
};

/// The target crashed, hung or refused in a case. That is in the log, and ends the check.
struct TargetBrokeDown : CheckError {
  TargetBrokeDown() : CheckError("the target fails on its cases, as a finding shows") {}
};

class GenericContext {
 public:
  GenericContext(GenericTarget& target, const GenericOptions& options, std::string_view id);

  [[nodiscard]] const LawTerms& terms() const { return *target_.subject.laws; }
  [[nodiscard]] const TargetFacts& facts() const { return target_.subject.facts(); }
  [[nodiscard]] const std::vector<std::uint64_t>& changes() const { return target_.changes; }
  [[nodiscard]] const GenericOptions& options() const { return options_; }
  /// The same for one seed, check and number.
  [[nodiscard]] Random random(std::uint64_t number) const { return {stream_, number}; }
  /// For so many more elements. A slow target gets fewer cases, unless the run is thorough.
  [[nodiscard]] bool has_time_for(std::uint64_t elements, double timeout = 1) const;
  [[nodiscard]] bool can_run(const Step& step) const;

  /// Runs a case, and logs each law that it breaks. Throws Untestable and TargetBrokeDown.
  bool breaks(Law law, const Case& source, RunOptions how = {});
  /// How often the law was put to the test so far.
  [[nodiscard]] std::size_t witnesses(Law law) const {
    return witnesses_.at(static_cast<std::size_t>(law));
  }

  /// The reply to each step. It throws as breaks() does.
  std::vector<hll::Reply> observe(const Case& source);

  /// What was measured.
  std::string remark;
  /// Errors in percent, by true count.
  std::vector<Curve> curves;

 private:
  GenericTarget& target_;
  const GenericOptions& options_;
  CaseRunner runner_;
  std::uint64_t stream_;
  int undefined_cases_ = 0;
  Clock::time_point start_ = Clock::now();
  std::array<std::size_t, kLawCount> witnesses_{};
};

}  // namespace hllcheck::conformance
