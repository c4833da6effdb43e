#include "conformance/audit/cost/costs.hpp"

namespace hllcheck::conformance {

void CostTrend::confirm_by(const CostTrend& again) {
  for (const auto list : {&CostTrend::risen, &CostTrend::fallen}) {
    std::erase_if(this->*list, [&](std::size_t i) { return !contains(again.*list, i); });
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
  for (std::size_t i = 0; i + 1 < costs.size(); ++i) {
    const auto& [size, cost] = costs.back();
    const SizedCost& smaller = costs[i];
    // A gain at small sizes alone makes the curve steeper too, and costs nobody anything.
    const bool outgrows_its_input = cost.to / smaller.cost.to > 1.5 * size / smaller.size;
    trend.is_steeper = trend.is_steeper || (cost.ratio() >= 2 * smaller.cost.ratio() &&
                                            cost.to - smaller.cost.to >= least &&
                                            (cost.ratio() >= 1.4 || outgrows_its_input));
  }
  return trend;
}

void CostMeasurement::update(std::vector<SizedCost> latest) {
  costs = std::move(latest);
  const CostTrend earlier = std::exchange(trend, trend_of(costs, least));
  if (runs++ > 0) {
    trend.confirm_by(earlier);
  }
}

void record_costs(Upgrade& upgrade, const CostMeasurement& measurement) {
  const CostTrend& trend = measurement.trend;
  const std::vector<Cost> costs = mapped(measurement.costs, &SizedCost::cost);
  const auto cost_at = [&](std::size_t i) { return costs[i]; };
  const std::vector<Cost> risen = mapped(trend.risen, cost_at);
  extend(upgrade.report.costs, costs);
  extend(upgrade.gains, mapped(trend.fallen, cost_at));
  extend(upgrade.losses, risen);
  std::ranges::sort(upgrade.gains, std::less(), &Cost::ratio);
  std::ranges::sort(upgrade.losses, std::greater(), &Cost::ratio);
  if (risen.empty() && !trend.is_steeper) {
    return;
  }
  const Cost worst = risen.empty() ? costs.back() : std::ranges::max(risen, {}, &Cost::ratio);
  Finding finding =
      cost_finding(measurement.slug, worst, upgrade.old_version.name, upgrade.new_version.name);
  if (trend.is_steeper) {
    finding.title += ", and grows faster than before with the number of " + measurement.input;
  }
  finding.remedies = {
      {"See that your servers have room for the higher cost; --workload measures your own "
       "traffic."}};
  record_finding(upgrade, std::move(finding), kOnNewOnly);
}

}  // namespace hllcheck::conformance
