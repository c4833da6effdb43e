// How a target did at each level.
#pragma once

#include "harness/report/report.hpp"

namespace hllcheck::conformance {

struct NamedLevel {
  int number = 0;
  std::string name;
};

/// Those of the profile that the report's targets are judged under.
std::vector<NamedLevel> levels_of(const Report& report);

struct LevelResult {
  /// The gravest of its results: failed, not tested, passed, not supported.
  Result result = Result::not_tested;
  /// Some passed, and some were not tested.
  bool is_partial = false;
  /// "11 passed, 1 not supported"
  std::string tally;
  std::size_t passed = 0;
  std::size_t requirements = 0;

  [[nodiscard]] Words verdict() const {
    return {std::string(is_partial ? "partial" : name(result)), tone_of(result)};
  }
  /// For where the tally does not stand beside it: "passed 1 of 19".
  [[nodiscard]] Words full_verdict() const;
};

/// Nothing if no requirement of the level was chosen.
std::optional<LevelResult> level_result(std::span<const Check> checks, const NamedLevel& level);

/// The checks of the target at this place.
std::span<const Check> checks_of(const Report& report, std::size_t target);

}  // namespace hllcheck::conformance
