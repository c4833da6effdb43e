#include "fuzz/campaign/sightings.hpp"

#include <gmock/gmock.h>

#include "harness/target/fake_target.hpp"

namespace hllcheck::fuzz {
namespace {

// A target whose PFCOUNT is wrong, and one case that shows it.
class SightingsTest : public testing::Test {
 protected:
  bool add_to(Sightings& sightings) const {
    return sightings.add(source, trial, 0, trial.judgement({0}).differences.at(0));
  }
  [[nodiscard]] Base base_with(const InjectedFault& own) const {
    return {std::make_unique<FakeTarget>(own), runner.subjects()[0], kDefaultTimeout};
  }

  const InjectedFault bug{InjectedFault::Type::wrong_reply};
  CaseRunner runner{Subject{std::make_unique<FakeTarget>(bug)}, kDefaultTimeout};
  const Case source{{Step{"PFADD", "a", "x"}, Step{"PFCOUNT", "a"}}};
  const Trial trial = runner.run(source, {});
  Baseline baseline;
};

TEST_F(SightingsTest, ARepeatedDifferenceIsTriagedOnce) {
  Sightings sightings({baseline}, false, runner);
  EXPECT_TRUE(add_to(sightings));
  EXPECT_FALSE(add_to(sightings));
  EXPECT_FALSE(sightings.has_new_finding());
  sightings.triage(runner, {}, false);
  sightings.triage(runner, {}, false);
  EXPECT_TRUE(sightings.has_new_finding());
  EXPECT_EQ(sightings.results().findings.size(), 1);
}

TEST_F(SightingsTest, ObservationsThatShrinkToOneFindingKeepTheirOccurrences) {
  CaseRunner crashing(
      Subject{std::make_unique<FakeTarget>(InjectedFault{InjectedFault::Type::crash})},
      kDefaultTimeout);
  Sightings sightings({baseline}, false, crashing);
  for (const Case& one : {source, source, Case{{Step{"PFCOUNT", "missing"}}}}) {
    const Trial crashed = crashing.run(one, kCarefully);
    sightings.add(one, crashed, 0, crashed.judgement({0}).differences.at(0));
  }
  sightings.triage(crashing, {}, false);
  const Results results = sightings.results();
  ASSERT_EQ(results.findings.size(), 1);
  EXPECT_EQ(results.findings[0].evidence.occurrences, 3);
}

TEST_F(SightingsTest, ABugThatTheBaseHasTooIsNoNewFinding) {
  Base base = base_with(bug);
  Sightings sightings({baseline, &base}, false, runner);
  EXPECT_FALSE(add_to(sightings));
  sightings.triage(runner, {}, false);
  EXPECT_FALSE(sightings.has_new_finding());
  EXPECT_EQ(sightings.findings_on_base(runner).size(), 1);
}

TEST_F(SightingsTest, ShrinkingDoesNotRestartTheBase) {
  auto correct = std::make_unique<FakeTarget>();
  const int& restarts = correct->restarts;
  Base base(std::move(correct), runner.subjects()[0], kDefaultTimeout);
  Sightings sightings({baseline, &base}, false, runner);
  add_to(sightings);
  EXPECT_EQ(restarts, 1);
  sightings.triage(runner, {}, false);
  EXPECT_EQ(sightings.results().findings.at(0).evidence.shown_by.content.steps.size(), 1);
  EXPECT_EQ(restarts, 1);
}

TEST_F(SightingsTest, ABaseThatFailsInAnotherWayHidesNothing) {
  Base base = base_with({InjectedFault::Type::vanished_key});
  Sightings sightings({baseline, &base}, false, runner);
  EXPECT_TRUE(add_to(sightings));
  EXPECT_THAT(sightings.findings_on_base(runner), testing::IsEmpty());
}

TEST_F(SightingsTest, AFindingThatTheBaselineListsIsKeptButIsNotNew) {
  baseline.push_back({"cost.pfadd"});
  Sightings sightings({baseline}, false, runner);
  sightings.add({.id = "cost.pfadd", .targets = {"fake"}});
  EXPECT_FALSE(sightings.has_new_finding());
  sightings.add({.id = "cost.pfmerge", .targets = {"fake"}});
  EXPECT_TRUE(sightings.has_new_finding());
  EXPECT_EQ(sightings.results().findings.size(), 2);
}

}  // namespace
}  // namespace hllcheck::fuzz
