#include "conformance/data/source/totals.hpp"

#include <gmock/gmock.h>

namespace hllcheck::conformance::testing {
namespace {

bool adds_up(const KeyCount& count, Holder::Kind kind = Holder::Kind::primary) {
  return gaps_in({.holders = {{.kind = kind, .databases = {count}}}}).empty();
}

TEST(Totals, OnAnIdleServerOneKeyTooFewOrTooManyIsAGap) {
  EXPECT_TRUE(adds_up({.stated = 100, .seen = 100}));
  EXPECT_FALSE(adds_up({.stated = 100, .seen = 99}));
  EXPECT_FALSE(adds_up({.stated = 100, .seen = 101}));
  EXPECT_TRUE(adds_up({.stated = 100, .seen = 101, .may_exceed = true}));
  EXPECT_TRUE(adds_up({.stated = 100, .seen = 90, .may_have_expired = 10}));
}

TEST(Totals, WritesExcuseAtMostATenthOfTheKeys) {
  EXPECT_TRUE(adds_up({.stated = 1000, .seen = 997, .changes = 3}));
  EXPECT_FALSE(adds_up({.stated = 1000, .seen = 996, .changes = 3}));
  EXPECT_TRUE(adds_up({.stated = 1000, .seen = 900, .changes = std::nullopt}));
  EXPECT_FALSE(adds_up({.stated = 1000, .seen = 800, .changes = 1'000'000}));
}

TEST(Totals, OnlyAFileMayLackACount) {
  EXPECT_TRUE(adds_up({.seen = 5}, Holder::Kind::snapshot));
  EXPECT_FALSE(adds_up({.seen = 5}));
}

TEST(Totals, TwoAddressesOfOneServerAreAGap) {
  const Holder node{.name = "first", .run_id = "same", .databases = {{.stated = 0}}};
  EXPECT_EQ(gaps_in({.holders = {node, node}}).at(0).why,
            "this address reaches the same server process as first");
}

TEST(Totals, UnservedSlotsAFlushAndAPatternWithoutKeysAreGaps) {
  EXPECT_EQ(gaps_in({.clusters = {{"c", 16380, 16384}}}).at(0).what, "4 slots of the cluster at c");
  EXPECT_EQ(gaps_in({.holders = {{.was_flushed = true}}}).size(), 1U);
  EXPECT_EQ(gaps_in({.pattern = "x*"}).size(), 1U);
  EXPECT_TRUE(gaps_in({.pattern = "x*", .selected = 1}).empty());
}

TEST(Totals, AReportListsAHundredGapsAndCountsTheRest) {
  Reading reading;
  for (int file = 0; file < 130; ++file) {
    reading.gaps.push_back({std::to_string(file), "unreadable"});
  }
  Results results;
  add_reading(results, reading);
  EXPECT_EQ(results.gaps.size(), 101U);
  EXPECT_EQ(results.gaps.back().what, "30 more parts of the data");
}

}  // namespace
}  // namespace hllcheck::conformance::testing
