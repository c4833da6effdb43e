#include "conformance/audit/cost/costs.hpp"

#include <gmock/gmock.h>

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Upgrade after_measuring(const std::vector<double>& ratios) {
  CostMeasurement measurement{"time.pfadd"};
  for (const double ratio : ratios) {
    measurement.update({{1, {"PFADD", kTimeUnit, 100, 100 * ratio}}});
  }
  Upgrade upgrade;
  record_costs(upgrade, measurement);
  return upgrade;
}

TEST(Costs, ARiseIsAFindingOnlyIfEveryRunShowsIt) {
  EXPECT_THAT(mapped(after_measuring({2, 3, 2}).report.findings, &Finding::id),
              ElementsAre("cost.time.pfadd"));
  EXPECT_THAT(after_measuring({3, 1, 3}).report.findings, IsEmpty());
}

TEST(Costs, AFallIsAGainAndNoFinding) {
  const Upgrade upgrade = after_measuring({0.25, 0.5});
  EXPECT_THAT(mapped(upgrade.gains, &Cost::to), ElementsAre(50));
  EXPECT_THAT(upgrade.report.findings, IsEmpty());
}

}  // namespace
}  // namespace hllcheck::conformance
