// What some work costs on two targets.
#pragma once

#include "harness/triage/finding.hpp"

namespace hllcheck {

struct Cost {
  /// Such as "PFCOUNT of 30 dense keys".
  std::string what;
  std::string unit;
  double from = 0;
  double to = 0;

  [[nodiscard]] double ratio() const { return to / from; }
};

/// For a cost that has grown too much. Its id is "cost." and `slug`.
Finding cost_finding(const std::string& slug, const Cost& cost, const std::string& from_target,
                     const std::string& to_target);

}  // namespace hllcheck
