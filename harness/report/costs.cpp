#include "harness/report/costs.hpp"

#include <fmt/format.h>

#include <cmath>

#include "harness/base/text.hpp"

namespace hllcheck::harness {

std::string amount_text(double amount) {
  return amount < 10 ? fmt::format("{:.2f}", amount)
                     : grouped(static_cast<std::uint64_t>(std::llround(amount)));
}

Table cost_table(std::span<const Cost> costs, const std::string& from, const std::string& to) {
  Table table{"Costs", {"of", from, to, "unit", "ratio"}};
  for (const Cost& cost : costs) {
    const Tone tone = cost.has_risen() ? Tone::bad : (cost.has_fallen() ? Tone::good : Tone::plain);
    table.rows.push_back({cost.what,
                          amount_text(cost.from),
                          amount_text(cost.to),
                          cost.unit,
                          {fmt::format("{:.2f}", cost.ratio()), tone}});
  }
  return table;
}

}  // namespace hllcheck::harness
