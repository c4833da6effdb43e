#include "conformance/audit/advice/advice.hpp"

#include <gmock/gmock.h>

namespace hllcheck::conformance {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using testing::StartsWith;

class UpgradeAdvice : public testing::Test {
 protected:
  UpgradeAdvice() {
    upgrade.comparison = Outcome::passed(1);
    upgrade.migrations = {{"rdb", "RDB", Result::passed, Result::passed},
                          {"aof", "AOF", Result::passed, Result::passed}};
  }

  static Finding bug(Kind kind, hll::InputClass input = hll::InputClass::sparse) {
    const Signature signature{kind, "PFCOUNT", input};
    Finding finding{.id = signature.id(), .signature = signature, .origin = Origin::a_case};
    finding.evidence.confirmed = true;
    return finding;
  }

  const Decision& decision(bool has_read_keys = true) {
    add_remedies(upgrade, "dump.rdb");
    upgrade.report.settle();
    decide(upgrade, {}, has_read_keys);
    return upgrade.decision;
  }

  [[nodiscard]] std::vector<std::string> reasons() const {
    return mapped(upgrade.decision.reasons, &Words::text);
  }

  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
};

TEST_F(UpgradeAdvice, WithoutFindingsItIsToScanMoveAndCompare) {
  EXPECT_EQ(decision(false).advice, Advice::upgrade);
  EXPECT_THAT(upgrade.decision.steps, ElementsAre(HasSubstr("hllcheck scan"), "Move to New.",
                                                  HasSubstr("hllcheck compare")));
}

TEST_F(UpgradeAdvice, ItIsUnknownIfNoCountWasCompared) {
  upgrade.comparison = Outcome::passed(0);
  EXPECT_EQ(decision().advice, Advice::unknown);
  EXPECT_THAT(upgrade.decision.steps, Not(Contains("Move to New.")));
}

TEST_F(UpgradeAdvice, GapsMakeItUnknownAndOnlyTheFirstThreeAreReasons) {
  for (const char* what : {"A", "B", "C", "D", "E"}) {
    upgrade.report.add_gap({what, "the disk is full"});
  }
  EXPECT_EQ(decision().advice, Advice::unknown);
  EXPECT_THAT(reasons(), Contains(StartsWith("Not examined.")).Times(3));
  EXPECT_THAT(reasons(), Contains("The evidence has 2 more gaps."));
}

TEST_F(UpgradeAdvice, ANewCrashHoldsTheUpgradeEvenWithAGap) {
  upgrade.report.add_gap({"Costs", "the disk is full"});
  record_finding(upgrade, bug(Kind::crash), kOnNewOnly);
  EXPECT_EQ(decision().advice, Advice::hold);
  EXPECT_EQ(reasons().at(0), "New in New. PFCOUNT can crash the server on ordinary data.");
  EXPECT_THAT(upgrade.decision.steps, ElementsAre(StartsWith("Stay on Old")));
}

TEST_F(UpgradeAdvice, ANewCrashThatTheConfigurationPreventsDoesNotHoldIt) {
  Finding crash = bug(Kind::crash);
  crash.needs = Needs{{"PFCOUNT"}, {"a tiny limit"}, false};
  record_finding(upgrade, crash, kOnNewOnly);
  EXPECT_EQ(decision().advice, Advice::prepare_first);
  EXPECT_THAT(reasons(), Contains(StartsWith("Your configuration must stay as it is")));
  EXPECT_THAT(upgrade.decision.brings.at(0).sentence, EndsWith("but only with a tiny limit."));
}

TEST_F(UpgradeAdvice, AFixedCrashIsExposedTodayAndItsWorkaroundIsAStep) {
  Finding crash = bug(Kind::crash);
  crash.remedies = {{"Deny PFCOUNT."}};
  record_finding(upgrade, crash, seen_on(false, Presence::absent));
  EXPECT_EQ(decision().advice, Advice::upgrade);
  EXPECT_THAT(upgrade.decision.exposed_today, SizeIs(1));
  EXPECT_THAT(upgrade.decision.closes, SizeIs(1));
  EXPECT_THAT(upgrade.decision.steps, Contains(StartsWith("Deny PFCOUNT.")));
}

TEST_F(UpgradeAdvice, ADifferentEstimatorNeedsOnlyPreparation) {
  upgrade.shifts.add(1000, 1010);
  record_finding(upgrade, bug(Kind::estimate), kOnNeither);
  EXPECT_EQ(decision().advice, Advice::prepare_first);
  EXPECT_EQ(reasons().at(0), "Counts change, typically by 1.00% and at worst by 1.00%.");
  EXPECT_THAT(upgrade.decision.steps.at(0), StartsWith(kExpectCountsToJump));
}

TEST_F(UpgradeAdvice, AFailedMigrationHoldsItOnlyIfNoMethodWorks) {
  upgrade.migrations[0].forward = Result::failed;
  record_finding(upgrade, {.id = "migration", .signature = {Kind::migration}}, kOnNewOnly);
  EXPECT_EQ(decision().advice, Advice::prepare_first);
  EXPECT_THAT(upgrade.decision.steps.at(0), StartsWith("Move the data by AOF instead."));
  upgrade.migrations[1].forward = Result::not_tested;
  EXPECT_EQ(decision().advice, Advice::hold);
}

TEST_F(UpgradeAdvice, RollingBackIsPromisedOnlyWhereItWasTested) {
  const auto label = [&](Result rdb, Result aof) {
    upgrade.migrations[0].back = rdb;
    upgrade.migrations[1].back = aof;
    return rollback_summary(upgrade).label;
  };
  EXPECT_EQ(label(Result::passed, Result::passed), "yes");
  EXPECT_EQ(label(Result::passed, Result::not_supported), "yes, where tested");
  EXPECT_EQ(label(Result::passed, Result::failed), "only in part");
  EXPECT_EQ(label(Result::not_tested, Result::failed), "no");
  EXPECT_EQ(label(Result::not_tested, Result::not_supported), "not tested");
}

TEST_F(UpgradeAdvice, AVersionNumberHintsOnlyAtAnAdvisoryThatWasNotTried) {
  upgrade.new_version.release = "redis 7.2.8";
  EXPECT_TRUE(version_hint({"CVE-2025-32023", Exposure::unknown}, upgrade));
  EXPECT_FALSE(version_hint({"CVE-2025-32023", Exposure::fixed}, upgrade));
  upgrade.new_version.release = "redis 7.2.11";
  EXPECT_FALSE(version_hint({"CVE-2025-32023", Exposure::unknown}, upgrade));
}

TEST_F(UpgradeAdvice, BetterAdviceOutranksANewerRelease) {
  std::vector<Upgrade> upgrades(2, upgrade);
  upgrades[0].new_version.release = "redis 7.2.11";
  upgrades[0].decision.advice = Advice::hold;
  upgrades[1].new_version.release = "redis 7.2.10";
  upgrades[1].decision.advice = Advice::prepare_first;
  ASSERT_EQ(best_of(upgrades), 1U);
  compare_new_versions(upgrades, 1);
  EXPECT_EQ(upgrades[1].report.choices.value().rows[1][1].text, "prepare-first: take this one");
}

}  // namespace
}  // namespace hllcheck::conformance
