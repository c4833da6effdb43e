#include <fmt/format.h>

#include "conformance/audit/cost/costs.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::size_t kFewestRuns = 3;
// From this many runs on, their spread shows how far a time can be trusted.
constexpr std::size_t kManyRuns = 7;
// How far from the threshold a time must be, after a few runs and after many.
constexpr double kWideMargin = 1.25;
constexpr double kNarrowMargin = 1.05;

double in_units_of(double least, double change) {
  return least > 0 ? change / least : std::numeric_limits<double>::infinity();
}

// The runs at either end that do not count. The rest contain the true median with a probability of
// about 90% or more.
std::size_t outliers_among(std::size_t runs) {
  return runs < kManyRuns ? 0 : (runs - kFewestRuns) / 4;
}

// It names the resource and not the operation, so that several slower operations share one step.
Remedy remedy_for_rise(const CostMeasurement& measurement, const Version& version) {
  const std::string& slug = measurement.slug;
  const char* resource = slug.starts_with("time.")
                             ? "CPU use"
                             : (slug.starts_with("memory.") ? "memory use" : "replication traffic");
  return {fmt::format(
      "Check that your servers can handle the higher {} of {}.{}", resource, version.role,
      slug.ends_with(".workload") ? ""
                                  : " Add --workload to measure the cost of your own traffic.")};
}

}  // namespace

double CostTrend::score() const {
  return rises.empty() ? 0 : std::max(steepness, std::ranges::max(rises));
}

CostTrend trend_of(std::span<const SizedCost> costs, double least) {
  CostTrend trend;
  for (std::size_t i = 0; i < costs.size(); ++i) {
    const Cost& cost = costs[i].cost;
    trend.rises.push_back(
        std::min(cost.ratio() / cost.bound, in_units_of(least, cost.to - cost.from)));
    if (cost.from - cost.to >= least && cost.has_fallen()) {
      trend.fallen.push_back(i);
    }
  }
  for (std::size_t i = 0; i + 1 < costs.size(); ++i) {
    const auto& [size, cost] = costs.back();
    const SizedCost& smaller = costs[i];
    // A gain at small sizes alone makes the curve steeper too, and costs nobody anything.
    const double beyond_its_input = cost.to / smaller.cost.to / (1.5 * size / smaller.size);
    trend.steepness =
        std::max(trend.steepness, std::min({cost.ratio() / (2 * smaller.cost.ratio()),
                                            in_units_of(least, cost.to - smaller.cost.to),
                                            std::max(cost.ratio() / 1.4, beyond_its_input)}));
  }
  return trend;
}

void CostMeasurement::add_run(std::vector<SizedCost> costs) {
  if (costs.empty()) {
    return;
  }
  fallen = filtered(trend_of(costs, least).fallen,
                    [&](std::size_t i) { return runs.empty() || contains(fallen, i); });
  runs.push_back(std::move(costs));
  std::ranges::stable_sort(runs, {}, [&](const auto& run) { return trend_of(run, least).score(); });
}

CostMeasurement::Rise CostMeasurement::rise() const {
  if (runs.empty()) {
    return Rise::none;
  }
  const auto score_at = [&](std::size_t i) { return trend_of(runs[i], least).score(); };
  // Bytes do not depend on the machine's load.
  const bool is_time = runs[0][0].cost.unit == kTimeUnit;
  const double wide = is_time ? kWideMargin : 1;
  const double margin = runs.size() < kManyRuns ? wide : std::min(wide, kNarrowMargin);
  const std::size_t outliers = outliers_among(runs.size());
  if (score_at(runs.size() / 2) < 1 / wide || score_at(runs.size() - 1 - outliers) < 1 / margin) {
    return Rise::none;
  }
  return runs.size() >= kFewestRuns && score_at(outliers) >= margin ? Rise::clear : Rise::unclear;
}

void record_costs(Upgrade& upgrade, const CostMeasurement& measurement) {
  const auto& runs = measurement.runs;
  if (runs.empty()) {
    return;
  }
  const CostTrend trend = trend_of(runs[runs.size() / 2], measurement.least);
  const std::vector<Cost> costs = mapped(runs[runs.size() / 2], &SizedCost::cost);
  extend(upgrade.report.costs, costs);
  extend(upgrade.gains, mapped(measurement.fallen, [&](std::size_t i) { return costs[i]; }));
  std::ranges::sort(upgrade.gains, std::less(), &Cost::ratio);
  const CostMeasurement::Rise rise = measurement.rise();
  if (rise == CostMeasurement::Rise::none) {
    return;
  }
  const auto highest = std::ranges::max_element(trend.rises);
  const bool is_only_steeper = *highest < std::min(trend.steepness, 1.0);
  const std::size_t worst =
      is_only_steeper ? costs.size() - 1 : static_cast<std::size_t>(highest - trend.rises.begin());
  Finding finding = cost_finding(measurement.slug, costs[worst], upgrade.old_version.name,
                                 upgrade.new_version.name);
  finding.signature.command = upper_case(measurement.timed);
  const std::string steeper =
      "faster with the number of " + measurement.input + " than on the old version";
  if (rise == CostMeasurement::Rise::unclear) {
    const auto [least, most] =
        std::ranges::minmax(mapped(runs, [&](const auto& run) { return run[worst].cost.ratio(); }));
    finding.title = fmt::format(
        "{} costs {:.1f} to {:.1f} times as much in {}{}. This is a borderline increase, so it "
        "does not affect the verdict",
        costs[worst].what, least, most, counted(runs.size(), "measurement"),
        is_only_steeper ? ", and the cost may grow " + steeper : "");
    finding.severity = Severity::info;
    finding.remedies = {{"If this cost matters to you, run the audit again on an idle machine."}};
    return upgrade.report.warnings.push_back(std::move(finding));
  }
  for (std::size_t i = 0; i < costs.size(); ++i) {
    if (trend.rises[i] >= 1) {
      upgrade.losses.push_back(costs[i]);
    }
  }
  std::ranges::sort(upgrade.losses, std::greater(), &Cost::ratio);
  finding.title += trend.steepness >= 1 ? ", and the cost grows " + steeper : "";
  finding.remedies = {remedy_for_rise(measurement, upgrade.new_version)};
  record_finding(upgrade, std::move(finding), kOnNewOnly);
}

}  // namespace hllcheck::conformance
