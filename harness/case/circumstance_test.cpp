#include "harness/case/circumstance.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

Circumstance the_circumstance(std::string_view name) { return circumstance_named(name).value(); }

TEST(CircumstanceList, AWordNamesACircumstanceOrAllThatUseAResource) {
  EXPECT_EQ(names_of(circumstances_named(" script  lfu ")), "lfu script");
  EXPECT_TRUE(circumstances_named("policy").has(the_circumstance("lru")));
  EXPECT_FALSE(circumstances_named("policy").has(the_circumstance("script")));
  EXPECT_TRUE(circumstances_named("polic").empty());
  EXPECT_EQ(circumstances_named("*").list().size(), all_circumstances().size());
}

TEST(CircumstanceList, TwoThatUseTheSameResourceConflict) {
  const Circumstance lru = the_circumstance("lru");
  EXPECT_EQ(conflict_of(lru, circumstances_named("script lfu")), the_circumstance("lfu"));
  EXPECT_EQ(conflict_of(lru, circumstances_named("script lru")), std::nullopt);
}

TEST(CircumstanceList, ConflictsAndSlowdownsHoldBothWays) {
  for (const Circumstance one : all_circumstances()) {
    for (const Circumstance other : all_circumstances()) {
      ASSERT_EQ(conflict_of(one, {other}).has_value(), conflict_of(other, {one}).has_value());
      ASSERT_EQ(is_slowed_by(one, {other}), is_slowed_by(other, {one}));
    }
  }
}

TEST(CircumstanceList, ASetHasTheTraitsOfItsMembers) {
  EXPECT_TRUE(circumstances_named("lfu script").has(Trait::through_lua));
  EXPECT_FALSE(circumstances_named("lfu").has(Trait::through_lua));
}

TEST(CircumstanceList, OnlyAFewAreNamedInASentence) {
  EXPECT_EQ(phrase_of(circumstances_named("cluster script")), "in a cluster and from a script");
  EXPECT_EQ(phrase_of(circumstances_named("cluster lfu script watched")),
            "in the circumstances listed in the case");
}

}  // namespace
}  // namespace hllcheck::harness
