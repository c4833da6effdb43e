#include "conformance/conform/levels.hpp"

#include <fmt/format.h>

#include "conformance/laws/catalogue.hpp"
#include "conformance/spec/check/requirement.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {

std::vector<NamedLevel> levels_of(const Report& report) {
  if (!report.targets.empty() && report.targets.front().profile == kGenericProfile) {
    return {{1, std::string(kLawsLevel)}, {2, std::string(kAccuracyLevel)}};
  }
  std::vector<NamedLevel> levels;
  for (const Level level : kLevels) {
    levels.push_back({static_cast<int>(level) + 1, std::string(name(level))});
  }
  return levels;
}

Words LevelResult::full_verdict() const {
  const bool is_part = passed < requirements && (result == Result::passed || is_partial);
  return is_part ? Words(fmt::format("passed {} of {}", passed, requirements), tone_of(result))
                 : verdict();
}

std::span<const Check> checks_of(const Report& report, std::size_t target) {
  const std::size_t each = report.checks.size() / report.targets.size();
  return std::span(report.checks).subspan(target * each, each);
}

std::optional<LevelResult> level_result(std::span<const Check> checks, const NamedLevel& level) {
  std::map<Result, std::size_t> totals;
  std::size_t requirements = 0;
  for (const Check& check : checks) {
    if (check.level == level.name) {
      ++totals[check.result];
      ++requirements;
    }
  }
  std::vector<std::string> parts;
  for (const auto& [result, count] : totals) {
    parts.push_back(fmt::format("{} {}", count, name(result)));
  }
  for (const Result result :
       {Result::failed, Result::not_tested, Result::passed, Result::not_supported}) {
    if (totals.contains(result)) {
      const bool is_partial = result == Result::not_tested && totals.contains(Result::passed);
      return LevelResult{result, is_partial, joined(parts, ", "), totals[Result::passed],
                         requirements};
    }
  }
  return std::nullopt;
}

}  // namespace hllcheck::conformance
