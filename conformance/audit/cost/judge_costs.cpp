#include "conformance/audit/cost/judge_costs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/audit/upgrade/change.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {

void CostTrend::confirm_by(const CostTrend& again) {
  for (const auto list : {&CostTrend::risen, &CostTrend::fallen}) {
    std::erase_if(this->*list, [&](std::size_t place) {
      return std::count((again.*list).begin(), (again.*list).end(), place) == 0;
    });
  }
  is_steeper = is_steeper && again.is_steeper;
}

CostTrend trend_of(std::span<const SizedCost> costs, double least) {
  CostTrend trend;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const Cost& cost = costs[i].cost;
    if (std::abs(cost.to - cost.from) >= least && (cost.has_risen() || cost.has_fallen())) {
      (cost.has_risen() ? trend.risen : trend.fallen).push_back(i);
    }
  }
  const auto& [size, cost] = costs.back();
  for (const SizedCost& smaller : costs.first(costs.size() - 1)) {
    // A gain at small sizes alone makes the curve steeper too, and costs nobody anything.
    const bool outgrows_its_input = cost.to / smaller.cost.to > 1.5 * size / smaller.size;
    trend.is_steeper = trend.is_steeper || (cost.ratio() >= 2 * smaller.cost.ratio() &&
                                            cost.to - smaller.cost.to >= least &&
                                            (cost.ratio() >= 1.4 || outgrows_its_input));
  }
  return trend;
}

void record_costs(Upgrade& upgrade, const std::string& slug, const std::string& input,
                  std::span<const SizedCost> costs, const CostTrend& trend) {
  for (const SizedCost& one : costs) {
    upgrade.report.costs.push_back(one.cost);
  }
  const auto by_ratio = [](const Cost& a, const Cost& b) { return a.ratio() < b.ratio(); };
  for (const std::size_t place : trend.fallen) {
    upgrade.gains.push_back(costs[place].cost);
  }
  std::sort(upgrade.gains.begin(), upgrade.gains.end(), by_ratio);
  if (trend.risen.empty() && !trend.is_steeper) {
    return;
  }
  std::vector<Cost> risen;
  for (const std::size_t place : trend.risen) {
    risen.push_back(costs[place].cost);
  }
  extend(upgrade.losses, risen);
  std::sort(upgrade.losses.rbegin(), upgrade.losses.rend(), by_ratio);
  const Cost& worst =
      risen.empty() ? costs.back().cost : *std::max_element(risen.begin(), risen.end(), by_ratio);
  Finding finding = cost_finding(slug, worst, upgrade.old_version.name, upgrade.new_version.name);
  if (trend.is_steeper) {
    finding.title += fmt::format(", and grows faster than before with the number of {}", input);
  }
  finding.remedies = {
      {"See that your servers have room for the higher cost; --workload measures your own "
       "traffic."}};
  record_finding(upgrade, std::move(finding), kOnNewAlone);
}

}  // namespace hllcheck::conformance
