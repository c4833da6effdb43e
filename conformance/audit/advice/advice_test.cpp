#include "conformance/audit/advice/advice.hpp"

#include <gmock/gmock.h>

#include "harness/report/report_parts.hpp"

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
    upgrade.has_tried_keys = has_read_keys;
    decide(upgrade, {});
    return upgrade.decision;
  }

  [[nodiscard]] std::vector<std::string> reasons() const {
    return mapped(upgrade.decision.reasons, &Words::text);
  }

  [[nodiscard]] std::vector<std::string> steps() const {
    return mapped(upgrade.report.steps, &Item::plain_text);
  }

  [[nodiscard]] std::string printed() const {
    Page page(false);
    page.add(ReportParts(upgrade.report, page).verdict());
    return page.text();
  }

  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
};

TEST_F(UpgradeAdvice, AKeyThatCrashedAServerGetsOneLine) {
  for (const char* id : {"data.can-crash", "data.kills"}) {
    Finding finding{.id = id,
                    .signature = {Kind::data},
                    .title = id,
                    .severity = Severity::critical,
                    .change = Change::remains,
                    .origin = Origin::stored_key};
    finding.evidence.key = {"upload"};
    upgrade.report.add(std::move(finding));
  }
  decision();
  EXPECT_THAT(reasons(), Contains(HasSubstr("data.kills")));
  EXPECT_THAT(reasons(), Not(Contains(HasSubstr("data.can-crash"))));
}

TEST_F(UpgradeAdvice, WithoutFindingsItIsToScanUpgradeAndCompare) {
  EXPECT_EQ(decision(false).advice, Advice::upgrade);
  EXPECT_THAT(steps(), ElementsAre(EndsWith(":\nhllcheck scan BACKUP"), "Upgrade to New.",
                                   EndsWith(":\nhllcheck compare OLD NEW")));
}

TEST_F(UpgradeAdvice, ItIsUnknownIfNoCountWasCompared) {
  upgrade.comparison = Outcome::passed(0);
  EXPECT_EQ(decision().advice, Advice::unknown);
  EXPECT_THAT(steps(), Not(Contains("Upgrade to New.")));
}

TEST_F(UpgradeAdvice, GapsMakeItUnknownAndOnlyTheFirstThreeAreReasons) {
  for (const char* what : {"A", "B", "C", "D", "E"}) {
    upgrade.report.add_gap({what, "the disk is full"});
  }
  EXPECT_EQ(decision().advice, Advice::unknown);
  EXPECT_THAT(reasons(), Contains(StartsWith("Not examined:")).Times(3));
  EXPECT_THAT(reasons(), Contains("--verbose lists 2 more parts that could not be examined."));
}

TEST_F(UpgradeAdvice, ANewCrashHoldsTheUpgradeEvenWithAGap) {
  upgrade.report.add_gap({"Costs", "the disk is full"});
  record_finding(upgrade, bug(Kind::crash), kOnNewOnly);
  EXPECT_EQ(decision().advice, Advice::hold);
  EXPECT_EQ(reasons().at(0), "New in New: PFCOUNT can crash the server on valid data.");
  EXPECT_THAT(steps(), ElementsAre(StartsWith("Do not upgrade to New")));
}

TEST_F(UpgradeAdvice, ACrashOnAnUnknownInputIsNotBlamedOnADamagedValue) {
  record_finding(upgrade, bug(Kind::crash, hll::InputClass::unknown), kOnNewOnly);
  decision();
  EXPECT_EQ(reasons().at(0), "New in New: PFCOUNT can crash the server.");
}

TEST_F(UpgradeAdvice, AFixThatChangesRepliesNamesTheVersionAndWhatToCheck) {
  record_finding(upgrade, bug(Kind::reply), {Presence::present, Presence::absent});
  EXPECT_EQ(decision().advice, Advice::prepare_first);
  EXPECT_EQ(reasons().at(0), "Some replies for valid data are wrong on the old version.");
  EXPECT_THAT(steps(), ElementsAre(StartsWith("Check that your application does not rely on"),
                                   "Upgrade to New.", StartsWith("After the upgrade")));
}

TEST_F(UpgradeAdvice, ANewCrashThatNoClientReachesDoesNotChangeIt) {
  Finding crash = bug(Kind::crash);
  crash.needs = Needs{{"PFCOUNT"}, {"a tiny limit"}, false};
  record_finding(upgrade, crash, kOnNewOnly);
  EXPECT_EQ(decision().advice, Advice::upgrade);
  EXPECT_EQ(upgrade.report.status(), Status::nothing_to_act_on);
  EXPECT_THAT(upgrade.decision.brings.at(0).sentence, EndsWith("only with a tiny limit."));
  EXPECT_THAT(printed(),
              HasSubstr("New in New: PFCOUNT can crash the server. This happens only with"));
  EXPECT_THAT(printed(), Not(HasSubstr("our configuration")));
}

TEST_F(UpgradeAdvice, OneCrashInManyChecksIsOneReasonAndOneStep) {
  for (const auto& [id, command] : {std::pair("access.cluster-slots", ""),
                                    {"clients.events", "EXEC"},
                                    {"replicas.writes", "PFADD"},
                                    {"storage.aof", "PFADD"}}) {
    Finding crash{.id = id, .signature = {Kind::crash, command, hll::InputClass::unknown}};
    crash.evidence.confirmed = true;
    record_finding(upgrade, crash, kOnNewOnly);
  }
  upgrade.count_changes = Presence::absent;
  EXPECT_EQ(decision().advice, Advice::hold);
  EXPECT_THAT(reasons(),
              ElementsAre(HasSubstr("PFADD can crash the server"), StartsWith("Counts")));
  EXPECT_THAT(steps(), ElementsAre(StartsWith("Do not upgrade to New: it has the PFADD bug")));
}

TEST_F(UpgradeAdvice, ACrashOfAnotherCommandInACheckIsAReasonOfItsOwn) {
  Finding aborts = bug(Kind::crash);
  aborts.evidence.signal = "SIGABRT";
  record_finding(upgrade, aborts, kOnNewOnly);
  record_finding(
      upgrade, {.id = "storage.aof", .signature = {Kind::crash, "PFADD", hll::InputClass::unknown}},
      kOnNewOnly);
  EXPECT_THAT(decision().brings, SizeIs(2));
  EXPECT_THAT(steps(), SizeIs(1));
}

TEST_F(UpgradeAdvice, OnlyACrashOfPfdebugChangesIt) {
  for (const Kind kind : {Kind::reply, Kind::protocol, Kind::bytes, Kind::crash}) {
    Finding finding = bug(kind);
    finding.signature.command = "PFDEBUG";
    finding.id = finding.signature.id();
    record_finding(upgrade, finding, kOnNewOnly);
    EXPECT_EQ(decision().advice, kind == Kind::crash ? Advice::hold : Advice::upgrade);
    EXPECT_THAT(printed(), HasSubstr("PFDEBUG"));
  }
}

TEST_F(UpgradeAdvice, AStopgapIsInItsOwnSectionAndNeverAStep) {
  Finding crash = bug(Kind::crash);
  const std::string line = "ACL SETUSER app" + std::string(200, ' ') + "-pfcount";
  crash.remedies = {{"Deny PFCOUNT.", true, Stopgap{{line}, {"UNDO IT"}, {}, {}, {"Old"}}}};
  record_finding(upgrade, crash, seen_on(false, Presence::absent));
  EXPECT_EQ(decision().advice, Advice::upgrade);
  EXPECT_THAT(upgrade.decision.exposed_today, SizeIs(1));
  EXPECT_THAT(upgrade.decision.closes, SizeIs(1));
  EXPECT_THAT(steps(), Not(Contains(HasSubstr("PFCOUNT"))));
  const std::string section = printed().substr(printed().find("If you cannot upgrade yet"));
  for (const std::string& part :
       std::vector<std::string>{"  " + line + "\n", "  UNDO IT\n", "every node", "ACL SAVE"}) {
    EXPECT_THAT(section, HasSubstr(part));
  }
}

TEST_F(UpgradeAdvice, ALesserNewBugNeedsItsStopgapAndNamesTheReleaseThatFixesBoth) {
  Finding bypass{.id = "bypass",
                 .signature = {Kind::reply, "PFMERGE", {}, std::string(kPastAclField)}};
  bypass.fixed_in = "Newest";
  bypass.remedies = {{"Deny PFMERGE.", true, Stopgap{{"DENY"}, {"UNDO"}, {}, {}, {"New"}}}};
  record_finding(upgrade, bypass, kOnNewOnly);
  record_finding(upgrade, bug(Kind::crash), seen_on(false, Presence::absent));
  EXPECT_EQ(decision().advice, Advice::prepare_first);
  EXPECT_THAT(steps(), Contains(HasSubstr("to Newest instead, which fixes both")));
  EXPECT_THAT(steps(), Contains(HasSubstr("Workarounds for New")));
  EXPECT_THAT(printed(), HasSubstr("  DENY\n"));
}

TEST_F(UpgradeAdvice, EveryVerdictSaysWhetherCountsChange) {
  record_finding(upgrade, bug(Kind::crash), kOnNewOnly);
  for (const auto& [presence, words] :
       {std::pair(Presence::absent, "Counts stay exactly the same"),
        {Presence::present, "Counts change"},
        {Presence::unknown, "The audit could not determine whether counts"}}) {
    upgrade.count_changes = presence;
    EXPECT_EQ(decision().advice, Advice::hold);
    EXPECT_THAT(reasons(), Contains(StartsWith(words)));
  }
}

TEST_F(UpgradeAdvice, ADifferentEstimatorNeedsOnlyPreparation) {
  upgrade.shifts.add(1000, 1010);
  record_finding(upgrade, bug(Kind::estimate), kOnNeither);
  EXPECT_EQ(decision().advice, Advice::prepare_first);
  EXPECT_EQ(reasons().at(0), "Counts change, typically by 1.00% and at worst by 1.00%.");
  EXPECT_THAT(steps().at(0), StartsWith(kExpectCountsToJump));
}

TEST_F(UpgradeAdvice, AFailedMigrationHoldsItOnlyIfNoMethodWorks) {
  upgrade.migrations[0].forward = Result::failed;
  record_finding(upgrade, {.id = "migration", .signature = {Kind::migration}}, kOnNewOnly);
  EXPECT_EQ(decision().advice, Advice::prepare_first);
  EXPECT_THAT(steps().at(0), StartsWith("When you migrate, copy the data by AOF."));
  upgrade.migrations[1].forward = Result::not_tested;
  EXPECT_EQ(decision().advice, Advice::hold);
}

TEST_F(UpgradeAdvice, ASettingThatFixesAMigrationIsOfferedAsAnAlternative) {
  upgrade.migrations[0].forward = Result::failed;
  record_finding(upgrade,
                 {.id = "migration", .signature = {Kind::migration}, .remedies = {{"Set it."}}},
                 kOnNewOnly);
  decision();
  EXPECT_EQ(steps().at(1), "Only if you prefer one of the methods that failed: Set it.");
}

TEST_F(UpgradeAdvice, BorderlineCostsShareOneLine) {
  for (const char* id : {"first", "second", "third"}) {
    upgrade.report.warnings.push_back(
        {.id = id, .signature = {Kind::cost}, .title = id, .severity = Severity::info});
  }
  decision();
  const auto warnings =
      filtered(reasons(), [](const std::string& one) { return one.starts_with("Warning"); });
  EXPECT_THAT(warnings, ElementsAre("Warning: first. --verbose lists 2 more uncertain costs."));
}

TEST_F(UpgradeAdvice, RollingBackIsPromisedOnlyWhereItWasTested) {
  const auto label = [&](Result rdb, Result aof) {
    upgrade.migrations[0].back = rdb;
    upgrade.migrations[1].back = aof;
    return rollback_summary(upgrade).label;
  };
  EXPECT_EQ(label(Result::passed, Result::passed), "yes");
  EXPECT_EQ(label(Result::passed, Result::not_supported), "yes, where tested");
  EXPECT_EQ(label(Result::passed, Result::failed), "only by some methods");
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
  const std::vector<std::string> names{"A", "B"};
  Report report;
  compare_new_versions(upgrades, names, 1, report);
  EXPECT_EQ(report.choices.value().rows[1][1].text, "prepare-first (recommended)");

  upgrades[1].decision.advice = Advice::unknown;
  report = Report();
  compare_new_versions(upgrades, names, best_of(upgrades), report);
  EXPECT_EQ(report.headline, " None of the 2 new versions can be recommended.");
  EXPECT_EQ(report.choices.value().rows[1][1].text, "unknown");
}

}  // namespace
}  // namespace hllcheck::conformance
