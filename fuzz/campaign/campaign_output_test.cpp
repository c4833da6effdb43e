#include <gmock/gmock.h>

#include "fuzz/campaign/campaign.hpp"

namespace hllcheck::fuzz {
namespace {

Campaign campaign_with(channel::Tally tally) {
  return {.report = Report("fuzz"), .efforts = {{&fuzz_target_named("add"), tally}}};
}

Report concluded(Campaign campaign, const FuzzOptions& options = {}) {
  conclude(campaign, options);
  return campaign.report;
}

TEST(Conclusion, PassesOnlyIfSomethingWasCompared) {
  const Report compared = concluded(campaign_with({.inputs = 1200, .compared = 1}));
  EXPECT_EQ(compared.headline, "found no bugs in 1,200 inputs.");
  EXPECT_EQ(compared.status(), Status::nothing_to_act_on);
  EXPECT_EQ(concluded(campaign_with({.inputs = 1200})).status(), Status::not_checked);
}

TEST(Conclusion, CountsCausesAsBugsAndNamesTheWorst) {
  Campaign campaign = campaign_with({.inputs = 5, .compared = 5});
  std::vector<Finding>& findings = campaign.report.findings;
  findings.push_back({.id = "a", .title = "PFADD crashes", .cause = "first"});
  findings.push_back({.id = "b", .title = "PFMERGE crashes", .cause = "first"});
  conclude(campaign, {});
  EXPECT_EQ(campaign.report.headline, "found 1 bug in 5 inputs: PFADD crashes.");
  findings.push_back({.id = "c", .title = "PFCOUNT hangs", .cause = "second"});
  conclude(campaign, {});
  EXPECT_EQ(campaign.report.headline, "found 2 bugs in 5 inputs. The worst: PFADD crashes.");
  for (Finding& finding : findings) {
    finding.advisory = "CVE-1";
  }
  conclude(campaign, {});
  EXPECT_EQ(campaign.report.headline,
            "found 1 bug in 5 inputs (listed below as 2 findings): CVE-1: PFADD crashes.");
}

TEST(Conclusion, WithCrashesOnlyNeedsAnInputThatWasNotSkipped) {
  FuzzOptions options;
  options.crashes_only = true;
  EXPECT_EQ(concluded(campaign_with({.inputs = 2, .skipped = 1}), options).status(),
            Status::nothing_to_act_on);
  EXPECT_EQ(concluded(campaign_with({.inputs = 2, .skipped = 2}), options).status(),
            Status::not_checked);
}

TEST(Conclusion, IsAGapIfFailFastStoppedAtAFindingThatProvedOld) {
  Campaign campaign = campaign_with({.inputs = 5, .compared = 5});
  campaign.has_stopped_early = true;
  campaign.base = "source:base";
  EXPECT_EQ(concluded(std::move(campaign)).headline,
            "found no new bugs in 5 inputs, but some parts were not examined.");
}

TEST(Conclusion, SaysWhyThereIsNoCoverage) {
  const auto not_tested = [](bool in_process, bool has_hung) {
    return concluded({.report = Report("fuzz"),
                      .in_process = in_process,
                      .has_hung_for_coverage = has_hung,
                      .has_sources = true})
        .not_tested;
  };
  EXPECT_THAT(not_tested(false, false), testing::IsEmpty());
  EXPECT_THAT(not_tested(true, false), testing::ElementsAre(testing::HasSubstr("llvm-cov")));
  EXPECT_THAT(not_tested(true, true), testing::ElementsAre(testing::HasSubstr("hangs")));
}

}  // namespace
}  // namespace hllcheck::fuzz
