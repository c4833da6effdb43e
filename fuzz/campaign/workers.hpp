// Shares a campaign's time among its fuzz targets, and runs the engine on each of its cores.
#pragma once

#include "fuzz/campaign/coverage.hpp"
#include "fuzz/campaign/engine.hpp"
#include "fuzz/campaign/options.hpp"

namespace hllcheck::fuzz {

/// What was spent on one fuzz target.
struct Effort {
  const FuzzTarget* target = nullptr;
  channel::Tally tally;
  double seconds = 0;
  std::size_t corpus_size = 0;
};

struct CoverageSample {
  double seconds = 0;
  Coverage coverage;
};

class Workers {
 public:
  /// Builds the executables, and seeds the corpus.
  explicit Workers(const CampaignSetup& setup);

  /// With a time of 0, it only replays the corpus. It ends early once the judge has seen enough.
  void fuzz(std::chrono::seconds time);
  /// Removes the inputs that add no coverage.
  void minimise();
  /// Adds what these inputs cover, and takes a sample.
  void sample_coverage(const FuzzTarget& target, const std::vector<fs::path>& inputs,
                       Circumstances circumstances = {});

  /// The same for the whole corpus.
  void sample_coverage();
  /// Only for use once the fuzzers have stopped.
  [[nodiscard]] CoverageMeter& meter() { return meter_; }

  [[nodiscard]] std::vector<Effort> efforts() const;
  [[nodiscard]] const std::vector<CoverageSample>& coverage() const { return samples_; }

 private:
  struct Slice {
    std::size_t effort = 0;
    std::chrono::seconds time{0};
    /// The circumstances that the server in the fuzzer's process starts in.
    Circumstances circumstances;
  };

  std::vector<Slice> schedule(std::chrono::seconds time);
  [[nodiscard]] std::chrono::seconds fitted_time(std::span<const Slice> to_come,
                                                 Deadline end) const;

  [[nodiscard]] Arguments settings(Circumstances circumstances,
                                   Skipping skipping = Skipping::readily) const;
  EngineRun new_run(const FuzzTarget& target, std::chrono::seconds time,
                    Circumstances circumstances = {}, Skipping skipping = Skipping::readily);
  bool has_hung_too_often(Slice slice);
  void run_slice(Slice slice);
  Ending watch(const Launch& launch, const EngineRun& run, CaseRunner& runner, Deadline deadline,
               Effort* effort);
  void show_progress();
  void take_sample();

  CampaignSetup setup_;
  Arguments symbolising_;
  fs::path dictionary_;
  /// The server in the fuzzer's process starts in these in every other turn. There may be none.
  Circumstances other_start_;
  Clock::time_point start_ = Clock::now();
  std::chrono::seconds fuzzed_{0};
  std::size_t rounds_ = 0;
  std::atomic<std::size_t> runs_{0};
  std::atomic<std::size_t> hangs_{0};
  mutable std::mutex mutex_;
  std::vector<Effort> efforts_;
  std::vector<CoverageSample> samples_;
  std::mutex meter_mutex_;
  CoverageMeter meter_;
};

}  // namespace hllcheck::fuzz
