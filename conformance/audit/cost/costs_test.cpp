#include "conformance/audit/cost/costs.hpp"

#include <gmock/gmock.h>

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

using Rise = CostMeasurement::Rise;

CostMeasurement measured(const std::vector<double>& ratios, const char* unit = kTimeUnit) {
  CostMeasurement measurement{"time.pfadd"};
  for (const double ratio : ratios) {
    measurement.add_run({{1, {"PFADD", unit, 100, 100 * ratio}}});
  }
  return measurement;
}

Upgrade after_measuring(const std::vector<double>& ratios) {
  Upgrade upgrade;
  record_costs(upgrade, measured(ratios));
  return upgrade;
}

TEST(Costs, TheNearerToTheThresholdTheMoreRunsItTakes) {
  EXPECT_EQ(measured({1.5}).rise(), Rise::none);
  EXPECT_EQ(measured({3, 3}).rise(), Rise::unclear);
  EXPECT_EQ(measured({3, 3, 3}).rise(), Rise::clear);
  EXPECT_EQ(measured({2.2, 2.2, 2.2}).rise(), Rise::unclear);
  EXPECT_EQ(measured(std::vector(7, 2.2)).rise(), Rise::clear);
  EXPECT_EQ(measured({1.8, 1.8, 1.8}).rise(), Rise::unclear);
  EXPECT_EQ(measured(std::vector(7, 1.8)).rise(), Rise::none);
  EXPECT_EQ(measured({2, 2, 2}, kSizeUnit).rise(), Rise::clear);
}

TEST(Costs, OneOddRunDecidesNothing) {
  EXPECT_EQ(measured({3, 1, 1}).rise(), Rise::none);
  EXPECT_EQ(measured({3, 1, 3}).rise(), Rise::unclear);
  EXPECT_THAT(mapped(after_measuring({3, 1, 3, 3, 3, 3, 3}).report.findings, &Finding::id),
              ElementsAre("cost.time.pfadd"));
}

TEST(Costs, AnUnclearRiseIsAWarningWithItsRange) {
  const Upgrade upgrade = after_measuring({2.3, 1.9, 2.1, 1.8, 2.2, 2.0, 2.1});
  EXPECT_THAT(upgrade.report.findings, IsEmpty());
  EXPECT_THAT(mapped(upgrade.report.warnings, &Finding::title),
              ElementsAre(testing::StartsWith("PFADD costs 1.8 to 2.3 times as much in 7")));
}

TEST(Costs, AFallInEveryRunIsAGainAndNoFinding) {
  const Upgrade upgrade = after_measuring({0.25, 0.5});
  EXPECT_THAT(mapped(upgrade.gains, &Cost::to), ElementsAre(50));
  EXPECT_THAT(upgrade.report.findings, IsEmpty());
  EXPECT_THAT(after_measuring({0.25, 0.9}).gains, IsEmpty());
}

CostTrend trend_at(double small_to, double large_to) {
  return trend_of(std::vector<SizedCost>{{10, {"small", "", 10, small_to}},
                                         {100, {"large", "", 100, large_to}}},
                  1);
}

TEST(Costs, ARiseAFallOrASteeperCurveCounts) {
  EXPECT_LT(trend_at(19, 190).score(), 1);
  EXPECT_THAT(trend_at(19, 200).rises, ElementsAre(0.95, 1));
  EXPECT_THAT(trend_at(5, 100).fallen, ElementsAre(0));
  EXPECT_GE(trend_at(7, 150).steepness, 1);
  EXPECT_LT(trend_at(7, 100).steepness, 1);
}

TEST(MachineDifference, ExplainsAChangeInTimeButNeverCreatesOne) {
  EXPECT_DOUBLE_EQ(without_machine_difference(10, 60, 5, 8), 10);
  EXPECT_DOUBLE_EQ(without_machine_difference(10, 240, 5, 8), 30);
  EXPECT_DOUBLE_EQ(without_machine_difference(10, 10, 5, 8), 10);
  EXPECT_DOUBLE_EQ(without_machine_difference(10, 10, 0.25, 0.5), 10);
  EXPECT_DOUBLE_EQ(without_machine_difference(10, 30, 0.25, 0.5), 30);
}

}  // namespace
}  // namespace hllcheck::conformance
