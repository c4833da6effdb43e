#include <gtest/gtest.h>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/parts.hpp"
#include "conformance/audit/upgrade/upgrade.hpp"
#include "harness/case/case_file.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance {
namespace {

Upgrade plain_upgrade() {
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
  upgrade.comparison = Outcome::passed(1);
  upgrade.migrations = {{"rdb", "loading the RDB file", Result::passed, Result::passed}};
  return upgrade;
}

Finding finding_of_kind(Kind kind) {
  const Signature signature{kind, "PFCOUNT", hll::InputClass::sparse};
  return {.id = signature.id(), .signature = signature, .origin = Origin::a_case};
}

Decision decided(Upgrade upgrade) {
  add_remedies(upgrade, "");
  upgrade.report.settle();
  decide(upgrade, {});
  return upgrade.decision;
}

TEST(Change, OnlyWhatWasLookedForIsFixedOrNew) {
  using enum Presence;
  EXPECT_EQ(change_of({present, absent}), Change::fixes);
  EXPECT_EQ(change_of({absent, present}), Change::breaks);
  EXPECT_EQ(change_of({present, present}), Change::remains);
  EXPECT_EQ(change_of({unknown, present}), Change::remains);
  EXPECT_EQ(change_of({present, unknown}), std::nullopt);
  for (const Presence old_version : {absent, unknown}) {
    for (const Presence new_version : {absent, unknown}) {
      EXPECT_EQ(change_of({old_version, new_version}), Change::changes);
    }
  }
}

TEST(Change, OneBugMayCrashAScenarioInSeveralWays) {
  const Finding segv{.signature = {Kind::crash}, .evidence = {.signal = "SIGSEGV"}};
  const Finding abort{.signature = {Kind::crash, "PFMERGE"}, .evidence = {.signal = "SIGABRT"}};
  EXPECT_TRUE(fail_alike(segv, abort));
  EXPECT_FALSE(fail_alike(segv, {.signature = {Kind::reply}}));
  EXPECT_FALSE(fail_alike(segv, {.signature = {Kind::hang}}));
}

TEST(Change, WhatIsHarmlessAndSharedIsAQuirk) {
  Upgrade upgrade = plain_upgrade();
  record_finding(upgrade, finding_of_kind(Kind::reply), kOnBoth);
  record_finding(upgrade, finding_of_kind(Kind::crash), kOnBoth);
  ASSERT_EQ(upgrade.report.quirks.size(), 1U);
  ASSERT_EQ(upgrade.report.findings.size(), 1U);
  EXPECT_EQ(upgrade.report.findings[0].targets, (std::vector<std::string>{"old", "new"}));
  EXPECT_EQ(decided(upgrade).advice, Advice::prepare_first);
}

TEST(Change, AFixDoesNotHideABreakUnderTheSameId) {
  for (const bool breaks_first : {true, false}) {
    Upgrade upgrade = plain_upgrade();
    for (const bool is_new : {breaks_first, !breaks_first}) {
      record_finding(upgrade, finding_of_kind(Kind::crash), seen_on(is_new, Presence::absent));
    }
    EXPECT_EQ(decided(upgrade).advice, Advice::hold);
  }
}

// It can no longer be started.
class LostTarget final : public Target {
 public:
  [[nodiscard]] const TargetFacts& facts() const override { return like_.facts(); }
  void discard() override {}
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    return like_.host(options);
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<LostTarget>();
  }
  Transcript run(const Plan& /*plan*/, std::size_t /*exchanges*/,
                 const SendOptions& /*sending*/) override {
    throw CheckError("it does not start");
  }

 private:
  FakeTarget like_;
};

Upgrade after_a_crash_of_old(std::unique_ptr<Target> new_version) {
  std::vector<Subject> subjects;
  subjects.push_back({std::make_unique<FakeTarget>(InjectedFault{InjectedFault::Type::crash})});
  subjects.push_back({std::move(new_version)});
  CaseRunner runner(std::move(subjects), kDefaultTimeout);
  const Case source = read_case("PFADD k a\nPFCOUNT k", "").content;
  const Trial trial = runner.run(source, kCarefully, Comparison{kFrom});
  const std::vector<Reproduction> seen{{{kFrom},
                                        trial.judgement({kFrom}).differences.back(),
                                        source,
                                        trial.executions[kFrom].transcript.failure}};
  Upgrade upgrade = plain_upgrade();
  classify(runner, {}, seen, upgrade);
  return upgrade;
}

TEST(Classify, ACrashIsFixedOnlyIfTheNewVersionSurvivedIt) {
  const Decision fixed = decided(after_a_crash_of_old(std::make_unique<FakeTarget>()));
  EXPECT_EQ(fixed.advice, Advice::upgrade);
  EXPECT_EQ(fixed.closes.size(), 1U);

  const Decision shared = decided(after_a_crash_of_old(
      std::make_unique<FakeTarget>(InjectedFault{InjectedFault::Type::crash})));
  EXPECT_EQ(shared.stays_open.size(), 1U);

  const Decision untried = decided(after_a_crash_of_old(std::make_unique<LostTarget>()));
  EXPECT_EQ(untried.advice, Advice::unknown);
  EXPECT_TRUE(untried.closes.empty());
  EXPECT_EQ(untried.exposed_today.size(), 1U);
}

TEST(Advisories, OneThatCouldNotBeTriedOnTheNewVersionIsNotClosed) {
  for (const Exposure exposure : {Exposure::fixed, Exposure::unknown}) {
    Upgrade upgrade = plain_upgrade();
    const std::vector<Advisory> old_version{
        {"CVE-2025-32023", Exposure::affected, "", false, finding_of_kind(Kind::crash)}};
    record_advisories(upgrade, old_version, std::vector<Advisory>{{"CVE-2025-32023", exposure}});
    EXPECT_EQ(decided(upgrade).closes.size(), exposure == Exposure::fixed ? 1U : 0U);
  }
}

TEST(Decision, ABugOutOfReachStaysOutOfTheReasons) {
  Upgrade upgrade = plain_upgrade();
  Finding crash = finding_of_kind(Kind::crash);
  crash.needs = Needs{{"PFCOUNT"}, {"an odd setting"}, false};
  record_finding(upgrade, crash, kOnBoth);
  const Decision decision = decided(upgrade);
  EXPECT_EQ(decision.advice, Advice::upgrade);
  EXPECT_EQ(decision.stays_open.size(), 1U);
  for (const Words& reason : decision.reasons) {
    EXPECT_EQ(reason.text.find("odd setting"), std::string::npos);
  }
}

TEST(Decision, OfEqualVersionsTheNewestOfALineIsTaken) {
  std::vector<Upgrade> upgrades(3, plain_upgrade());
  upgrades[0].new_version.release = "redis 7.2.10";
  upgrades[1].new_version.release = "redis 7.4.7";
  upgrades[2].new_version.release = "redis 7.2.11";
  EXPECT_EQ(best_of(upgrades), 2U);
}

}  // namespace
}  // namespace hllcheck::conformance
