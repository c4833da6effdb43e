// Searches for the steps on which a change does the most work, for each unit of its base's.
#pragma once

#include "fuzz/campaign/executables.hpp"
#include "fuzz/campaign/input_judge.hpp"
#include "fuzz/campaign/work_meter.hpp"

namespace hllcheck::fuzz {

/// Only valid data counts: to refuse damage more carefully is no bug. For one thread at a time.
class CostSearch {
 public:
  /// Builds both meters. `runner` has the changed code, and is only asked what would happen.
  CostSearch(const Executables& changed, const Executables& base, std::string base_name,
             const CaseRunner& runner, InputJudge& judge, std::uint64_t seed);

  /// Measures the cases, and then `tries` children of the worst so far. Each command that costs too
  /// much goes to the judge as a finding, with its case shrunk.
  void search(std::span<const Case> cases, std::size_t tries);
  /// The worst of each command; a gap if nothing could be compared.
  void add_costs(Results& results) const;
  [[nodiscard]] std::size_t compared() const { return compared_; }

 private:
  /// The last step of a case.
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

  WorkMeter changed_;
  WorkMeter base_;
  std::string base_name_;
  const CaseRunner& runner_;
  InputJudge& judge_;
  Random random_;
  std::vector<Case> corpus_;
  std::map<std::pair<std::string, hll::InputClass>, Measured> worst_;
  std::map<std::string, Measured> reported_;
  std::size_t compared_ = 0;
  std::uint64_t work_done_ = 0;
};

}  // namespace hllcheck::fuzz
