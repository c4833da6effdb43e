#include <gmock/gmock.h>

#include "conformance/audit/parts.hpp"
#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

class ServerChecks : public testing::Test {
 protected:
  static CheckOutcome failing(Kind kind, const hll::Profile* older_profile = nullptr) {
    return {Outcome::failed({.id = "a.check", .signature = {kind}}), older_profile};
  }

  // The first check has these outcomes, and every other passes on both versions.
  std::string answer_for(const CheckOutcome& on_old, const CheckOutcome& on_new) {
    ServerOutcomes outcomes(2, passing);
    outcomes[0][0] = on_old;
    outcomes[1][0] = on_new;
    compare_server_checks(outcomes, upgrade);
    return upgrade.report.verdict.back().answer;
  }

  const CheckOutcome passed{Outcome::passed(1)};
  // At least one for each server-level check.
  const std::vector<CheckOutcome> passing{
      redis_checks().select(std::vector<std::string>{"protocol", "server"}).size(), passed};
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
};

TEST_F(ServerChecks, TheyAreUnchangedOnlyIfBothVersionsWereTested) {
  EXPECT_EQ(answer_for(passed, passed), "unchanged");
  EXPECT_EQ(answer_for(passed, {Outcome::unsupported("it has no ACLs")}), "unknown");
  EXPECT_THAT(upgrade.report.gaps, IsEmpty());
  EXPECT_EQ(answer_for({Outcome::error("the disk is full")}, passed), "unknown");
  EXPECT_THAT(upgrade.report.gaps, SizeIs(1));
}

TEST_F(ServerChecks, AFailureOnOnlyTheNewVersionBreaks) {
  EXPECT_EQ(answer_for(passed, failing(Kind::reply)), "changed");
  EXPECT_THAT(mapped(upgrade.report.findings, &Finding::change), ElementsAre(Change::breaks));
}

TEST_F(ServerChecks, TheSameHarmlessFailureOnBothIsAQuirk) {
  EXPECT_EQ(answer_for(failing(Kind::reply), failing(Kind::reply)), "unchanged");
  EXPECT_THAT(upgrade.report.findings, IsEmpty());
  EXPECT_THAT(upgrade.report.quirks, SizeIs(1));
}

TEST_F(ServerChecks, AnOldFailureDoesNotExcuseANewCrash) {
  EXPECT_EQ(answer_for(failing(Kind::reply), failing(Kind::crash)), "changed");
  EXPECT_THAT(mapped(upgrade.report.findings, &Finding::change), ElementsAre(Change::breaks));
}

TEST_F(ServerChecks, ACrashIsFixedOnlyIfTheNewVersionWasTested) {
  answer_for(failing(Kind::crash), {Outcome::skipped("it is not ours")});
  EXPECT_THAT(upgrade.report.findings, IsEmpty());
  EXPECT_THAT(upgrade.report.warnings, SizeIs(1));
  answer_for(failing(Kind::crash), passed);
  EXPECT_THAT(mapped(upgrade.report.findings, &Finding::change), ElementsAre(Change::fixes));
}

TEST_F(ServerChecks, WhatAnOlderRedisDidByDesignIsAChangeAndNoFix) {
  answer_for(failing(Kind::reply, &hll::newest_profile()), passed);
  ASSERT_THAT(upgrade.report.findings, SizeIs(1));
  EXPECT_EQ(upgrade.report.findings[0].change, Change::changes);
  EXPECT_THAT(upgrade.report.findings[0].title, StartsWith("New behaviour in New: "));
}

TEST_F(ServerChecks, ARunningServerOverridesItsStandInOnlyWhereItWasTested) {
  std::vector<CheckOutcome> of_stand_in = passing;
  std::vector<CheckOutcome> of_running(passing.size(), {Outcome::skipped("it is not ours")});
  of_running[1] = failing(Kind::reply);
  EXPECT_THAT(prefer_tested(of_stand_in, of_running), SizeIs(1));
  EXPECT_EQ(of_stand_in[0].result(), Result::passed);
  EXPECT_EQ(of_stand_in[1].result(), Result::failed);
}

}  // namespace
}  // namespace hllcheck::conformance
