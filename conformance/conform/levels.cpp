#include <fmt/format.h>

#include "conformance/conform/conform.hpp"
#include "conformance/laws/laws.hpp"
#include "conformance/spec/check/check.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {

const std::vector<Level>& levels_of(const Report& report) {
  const bool is_generic =
      !report.targets.empty() && report.targets.front().profile == kGenericProfile;
  return (is_generic ? generic_checks() : redis_checks()).levels();
}

Words LevelResult::full_verdict() const {
  const bool is_part = passed < requirements && (result == Result::passed || is_partial);
  return is_part ? Words(fmt::format("passed {} of {}", passed, requirements), tone_of(result))
                 : verdict();
}

std::span<const CheckResult> checks_of(const Report& report, std::size_t target) {
  const std::size_t each = report.checks.size() / report.targets.size();
  return std::span(report.checks).subspan(target * each, each);
}

std::optional<LevelResult> level_result(std::span<const CheckResult> checks, Level level) {
  std::map<Result, std::size_t> totals;
  LevelResult all{Result::not_supported};
  for (const CheckResult& check : checks) {
    if (check.level == name(level)) {
      ++totals[check.result];
      ++all.requirements;
      all.result = combined(all.result, check.result);
    }
  }
  all.tally = joined(mapped(totals,
                            [](const auto& total) {
                              return fmt::format("{} {}", total.second, name(total.first));
                            }),
                     ", ");
  all.passed = totals[Result::passed];
  all.is_partial = all.result == Result::not_tested && all.passed > 0;
  return all.requirements > 0 ? std::optional(all) : std::nullopt;
}

}  // namespace hllcheck::conformance
