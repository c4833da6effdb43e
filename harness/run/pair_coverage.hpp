// Which classes of input have met a PF command in which circumstances.
#pragma once

#include <map>
#include <set>

#include "harness/run/case_runner.hpp"

namespace hllcheck::harness {

/// All that the oracle knows.
inline constexpr auto kInputClasses = static_cast<std::size_t>(hll::InputClass::unknown);

struct PairCoverage {
  /// Only those that every subject has shown to hold.
  std::map<Circumstance, std::set<hll::InputClass>> met;
  /// Why each of the others is not among them.
  Unarranged left_out;

  /// Counts the commands that every subject of a trial answered, or failed at.
  void add(const Trial& trial);
  void leave_out(const Unarranged& more);
};

}  // namespace hllcheck::harness
