// Which classes of input have met a PF command in which circumstances.
#pragma once

#include <set>

#include "harness/run/case_runner.hpp"

namespace hllcheck {

/// All that the oracle knows.
inline constexpr auto kInputClasses = static_cast<std::size_t>(hll::InputClass::unknown);

struct PairCoverage {
  std::map<Circumstance, std::set<hll::InputClass>> met;
  Unarranged unarranged;

  /// Counts the commands that every subject of a trial answered, or failed at.
  void add(const Trial& trial);
};

}  // namespace hllcheck
