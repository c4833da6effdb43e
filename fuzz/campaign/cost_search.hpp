// Searches for the steps on which a change does the most work, compared with its base.
#pragma once

#include "fuzz/campaign/options.hpp"
#include "harness/report/report.hpp"

namespace hllcheck::fuzz {

/// Talks to the program of fuzz/runtime/work_meter.cpp. For one thread at a time.
class WorkMeter {
 public:
  explicit WorkMeter(fs::path program) : program_(std::move(program)) {}

  /// The instructions of each step. Empty if the code cannot run the case, or crashes or hangs on
  /// it.
  std::vector<std::uint64_t> measure(const Case& source);
  [[nodiscard]] std::size_t crashes() const { return crashes_; }

 private:
  fs::path program_;
  ScratchFolder folder_;
  std::unique_ptr<Process> process_;
  std::size_t crashes_ = 0;
};

/// Only valid data counts, since checking damaged data more carefully is no bug. For one thread at
/// a time.
class CostSearch {
 public:
  /// Builds a work meter for the change and one for its base.
  explicit CostSearch(const CampaignSetup& setup);

  /// Measures the cases, and then `tries` children of the worst so far. Each command that costs too
  /// much goes to the judge as a finding, with its case shrunk.
  void search(std::span<const Case> cases, std::size_t tries);
  /// Adds the worst cost of each command, or a gap if nothing could be compared.
  void add_costs(Report& report) const;

 private:
  /// The cost of the last step of a case.
  struct Measured {
    Case source;
    std::string command;
    hll::InputClass input = hll::InputClass::unknown;
    Cost cost;
  };

  std::vector<Measured> measure(const Case& input);
  void offer(const Case& input);
  Case child_of_a_costly_case();
  [[nodiscard]] std::map<std::string, Measured> worst_of_each_command() const;
  Measured shrunk(Measured large);
  void report_new_findings();
  [[nodiscard]] bool crashes_too_often() const;

  CampaignSetup setup_;
  WorkMeter changed_;
  WorkMeter base_;
  Random random_;
  std::vector<Case> corpus_;
  std::map<std::pair<std::string, hll::InputClass>, Measured> worst_;
  std::map<std::string, Measured> reported_;
  std::size_t compared_ = 0;
  std::uint64_t work_done_ = 0;
};

}  // namespace hllcheck::fuzz
