#include "harness/triage/cost.hpp"

#include <fmt/format.h>

namespace hllcheck::harness {

Finding cost_finding(const std::string& slug, const Cost& cost, const std::string& from_target,
                     const std::string& to_target) {
  const auto amount = [&](double number) { return fmt::format("{:.6g} {}", number, cost.unit); };
  return {.id = "cost." + slug,
          .signature = {Kind::cost},
          .title = fmt::format("{} costs {:.1f} times as much", cost.what, cost.ratio()),
          .severity = Severity::medium,
          .targets = {to_target},
          .expected = {from_target, amount(cost.from)},
          .actual = {to_target, amount(cost.to)}};
}

}  // namespace hllcheck::harness
