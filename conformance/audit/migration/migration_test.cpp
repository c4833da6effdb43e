#include "conformance/audit/migration/migration.hpp"

#include <gmock/gmock.h>

#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using testing::StartsWith;

// Moves one key to a destination that behaves like this. Returns the mismatch, or how many keys
// were compared.
std::string copied_by_get_and_set(const Misbehaviour& of_destination) {
  const Subject source{std::make_unique<FakeTarget>("old", behave)};
  const Subject destination{std::make_unique<FakeTarget>("new", of_destination)};
  const MigrationSamples samples{{{}, {{"PFADD", "k", "a", "b"}}, {"k"}}};
  Fixture fixture(kDefaultTimeout);
  Divergence divergence;
  try {
    migration_methods().front().run({source, destination, samples, fixture, divergence});
  } catch (const Mismatch& mismatch) {
    return mismatch.actual;
  }
  return std::to_string(fixture.comparisons()) + " compared";
}

Misbehaviour answering(const std::string& name, const hll::Reply& answer) {
  return [=](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
    reply = command[0] == name ? answer : reply;
    return std::optional<Failure>();
  };
}

TEST(Transfer, AKeyThatArrivesCountsAsEvidence) {
  EXPECT_EQ(copied_by_get_and_set(behave), "1 compared");
}

TEST(Transfer, ALostOrRefusedKeyIsAMismatch) {
  EXPECT_EQ(copied_by_get_and_set(answering("GET", hll::Reply())),
            "keys are missing, although no error was reported");
  EXPECT_THAT(copied_by_get_and_set(answering("SET", hll::Reply::error("ERR bad value"))),
              StartsWith("SET returns"));
  EXPECT_THAT(copied_by_get_and_set(answering("PFCOUNT", hll::Reply::error("INVALIDOBJ"))),
              HasSubstr("INVALIDOBJ"));
}

TEST(Transfer, ADifferentEstimatorIsNoFailure) {
  EXPECT_EQ(copied_by_get_and_set(answering("PFCOUNT", hll::Reply::integer(3))), "1 compared");
}

TEST(Transfer, ARefusalToServeIsAGapAndNoFinding) {
  EXPECT_THROW(copied_by_get_and_set(answering("SET", hll::Reply::error("NOPERM no"))), CheckError);
}

class MigrationReport : public testing::Test {
 protected:
  MigrationOutcome& outcome_of(std::string_view id, bool is_forward) {
    const auto methods = migration_methods();
    const auto index = std::ranges::find(methods, id, &MigrationMethod::id) - methods.begin();
    return outcomes.at(2 * static_cast<std::size_t>(index) + (is_forward ? 0 : 1));
  }

  void fail(std::string_view id, bool is_forward, Kind kind, bool blames_new) {
    outcome_of(id, is_forward) = {Outcome::failed({.signature = {kind}}), blames_new};
  }

  const Report& report() {
    report_migrations(outcomes, upgrade);
    return upgrade.report;
  }

  std::vector<MigrationOutcome> outcomes{2 * migration_methods().size(), {Outcome::passed(1)}};
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
};

TEST_F(MigrationReport, BothDirectionsWorkOnlyIfEveryMethodDoes) {
  outcome_of("aof", false) = {Outcome::unsupported("it has no AOF")};
  EXPECT_THAT(mapped(report().verdict, &Answer::answer), ElementsAre("works", "unknown"));
  EXPECT_THAT(upgrade.report.gaps, IsEmpty());
  EXPECT_EQ(migration_json(upgrade.migrations)["aof"]["back"], "not tested");
}

TEST_F(MigrationReport, AFailureForwardsIsAFinding) {
  fail("rdb", true, Kind::reply, true);
  ASSERT_THAT(report().findings, SizeIs(1));
  EXPECT_EQ(upgrade.report.findings[0].id, "migration.forward.rdb");
  EXPECT_EQ(upgrade.report.findings[0].title,
            "You cannot migrate your data to New by loading the RDB file");
  EXPECT_EQ(upgrade.report.verdict[0].answer, "fails");
}

TEST_F(MigrationReport, AFailureBackwardsIsAWarningWithTheSettingThatFixesIt) {
  fail("replication", false, Kind::migration, false);
  outcome_of("replication", false).fixed_by = "a-setting yes";
  EXPECT_THAT(report().findings, IsEmpty());
  ASSERT_THAT(upgrade.report.warnings, SizeIs(1));
  EXPECT_THAT(upgrade.report.warnings[0].title, StartsWith("You cannot roll back to Old"));
  EXPECT_THAT(upgrade.report.warnings[0].remedies.at(0).text,
              StartsWith("Set a-setting yes on Old"));
  EXPECT_TRUE(upgrade.cannot_replicate_back);
}

TEST_F(MigrationReport, ACrashOfTheNewVersionIsNewUnlessTheOldOneCrashesInTheOppositeDirection) {
  fail("rdb", false, Kind::crash, true);
  fail("aof", true, Kind::crash, true);
  fail("aof", false, Kind::crash, false);
  EXPECT_THAT(mapped(report().findings, &Finding::change),
              ElementsAre(Change::breaks, Change::remains));
}

TEST_F(MigrationReport, ItIsAGapIfNoMethodCouldBeTried) {
  outcomes.assign(outcomes.size(), {Outcome::unsupported("it is no server")});
  EXPECT_THAT(mapped(report().gaps, &Gap::what), ElementsAre("Whether the data can be migrated"));
}

TEST_F(MigrationReport, ADivergingReplicaIsAWarningThatNamesThePrimary) {
  outcome_of("replication", true).divergence.shown_by = Case{{Step{"PFCOUNT", "k"}}};
  EXPECT_THAT(mapped(report().warnings, &Finding::title),
              ElementsAre(HasSubstr("a New replica silently diverge from its Old primary")));
}

}  // namespace
}  // namespace hllcheck::conformance
