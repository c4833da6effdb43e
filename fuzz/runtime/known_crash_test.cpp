#include "fuzz/runtime/known_crash.hpp"

#include <gtest/gtest.h>

namespace hllcheck::fuzz {
namespace {

Plan union_under_limit(std::uint64_t limit) {
  return make_plan({{set_sparse_limit(limit), Step{"PFCOUNT", "a", "b"}}});
}

const Signature kUnionCrash{Kind::crash, "PFCOUNT union", hll::InputClass::missing_key};

TEST(KnownCrash, SurvivesItsTextEvenWithASpaceInItsCommand) {
  const std::string line = KnownCrash::of(union_under_limit(20), kUnionCrash).line();
  const std::vector<KnownCrash> crashes = known_crashes_in(line + line);
  ASSERT_EQ(crashes.size(), 2);
  EXPECT_EQ(crashes[1].signature, kUnionCrash);
  EXPECT_EQ(crashes[1].sparse_limit, 31);
}

TEST(KnownCrash, UnderALowLimitIsNoReasonToSkipHigherLimits) {
  const KnownCrash crash = KnownCrash::of(union_under_limit(20), kUnionCrash);
  EXPECT_TRUE(crash.needs_a_low_limit());
  for (const std::uint64_t limit : {0U, 31U, 32U, 3000U}) {
    const Plan plan = union_under_limit(limit);
    EXPECT_EQ(would_repeat({crash}, plan, CasePrediction(plan, hll::Model())), limit < 32) << limit;
  }
}

}  // namespace
}  // namespace hllcheck::fuzz
