#include <gtest/gtest.h>

#include "hll/testing.hpp"

namespace hll::testing {
namespace {

TEST(Hash, MatchesKnownElements) {
  EXPECT_EQ(hash(""), 0xd8dfea6585bc9732U);
  EXPECT_EQ(hash("a"), 0x53d2470a9b43b1a7U);
  EXPECT_EQ(hash("12345678"), 0x95ebb86389132953U);
  EXPECT_EQ(hash("user:1001"), 0x580d5584a3e160cdU);
}

TEST(Hash, PlacesKnownElements) {
  EXPECT_EQ(place(""), (Placement{5938, 2}));
  EXPECT_EQ(place("12345678"), (Placement{10579, 3}));
  EXPECT_EQ(place(unhex("0a12bec3b55f6835")), (Placement{0, 1}));
  EXPECT_EQ(place(unhex("499bde5f61a09c55")), (Placement{5, 33}));
  EXPECT_EQ(place(unhex("2295e776dc15ca3f")), (Placement{16383, 51}));
}

TEST(Hash, OldBuildsStopAtRank50) {
  EXPECT_EQ(place(element_for({7, 51}), 50), (Placement{7, 50}));
}

TEST(Hash, HasAnElementForEveryPlacement) {
  for (std::size_t index = 0; index < kRegisterCount; ++index) {
    for (std::uint8_t rank = 1; rank <= kMaxRank; ++rank) {
      ASSERT_EQ(place(element_for({index, rank}, index)), (Placement{index, rank}));
    }
  }
}

TEST(Hash, RefusesImpossiblePlacements) {
  EXPECT_THROW((void)element_for({16384, 1}), std::out_of_range);
  EXPECT_THROW((void)element_for({0, 0}), std::out_of_range);
  EXPECT_THROW((void)element_for({0, 52}), std::out_of_range);
}

}  // namespace
}  // namespace hll::testing
