// What some work costs on two targets.
#pragma once

#include "harness/triage/finding.hpp"

namespace hllcheck::harness {

/// For time and traffic, and for memory.
inline constexpr double kTimeBound = 2;
inline constexpr double kMemoryBound = 1.5;

struct Cost {
  /// Such as "PFCOUNT of 30 dense keys".
  std::string what;
  std::string unit;
  double from = 0;
  double to = 0;
  /// The ratio from which a change matters.
  double bound = kTimeBound;

  [[nodiscard]] double ratio() const { return to / from; }
  [[nodiscard]] bool has_risen() const { return to >= from * bound; }
  [[nodiscard]] bool has_fallen() const { return from >= to * bound; }
};

/// For a cost that has grown too much. Its id is "cost." and `slug`.
Finding cost_finding(const std::string& slug, const Cost& cost, const std::string& from_target,
                     const std::string& to_target);

}  // namespace hllcheck::harness
