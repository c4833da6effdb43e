// Which classes of input a PF command was run on, in which circumstances.
#pragma once

#include <map>
#include <set>

#include "harness/run/case_runner.hpp"

namespace hllcheck::harness {

/// All that the oracle knows.
inline constexpr auto kInputClasses = static_cast<std::size_t>(hll::InputClass::unknown);

struct PairCoverage {
  /// Only the circumstances that every subject has confirmed.
  std::map<Circumstance, std::set<hll::InputClass>> met;
  /// For each of the other circumstances, why it is not covered.
  SkippedCircumstances left_out;

  /// Counts the commands that every subject of a trial answered, or failed at.
  void add(const Trial& trial);
  void leave_out(const SkippedCircumstances& more);
};

}  // namespace hllcheck::harness
