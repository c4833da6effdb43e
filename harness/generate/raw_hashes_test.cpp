#include "harness/generate/raw_hashes.hpp"

#include <gmock/gmock.h>

#include "hll/hll.hpp"

namespace hllcheck::harness::raw_hashes_test {
namespace {

constexpr HashLayout kOfRedis{.precision = 14, .first_rank_bit = 14};

double estimate_after(hll::Registers& registers, const Hashes& hashes) {
  for (const std::uint64_t hash : hashes) {
    const auto rank = static_cast<std::uint8_t>(1 + std::countr_zero(hash >> 14U | 1ULL << 50U));
    registers.at(hash % registers.size()) = std::max(registers.at(hash % registers.size()), rank);
  }
  return static_cast<double>(hll::estimate(registers).value());
}

TEST(HashLayout, PutsTheIndexAndTheRankWhereItSays) {
  Random random(1);
  const HashLayout from_the_top{8, 32, false, 23, false};
  EXPECT_EQ(from_the_top.rank_bits(), 24U);
  EXPECT_EQ(from_the_top.hash_for(random, 0xab, 4) >> 20U, 0xab1U);
  EXPECT_EQ(from_the_top.hash_for(random, 0xab, 25), 0xab000000U);
  EXPECT_EQ(kOfRedis.hash_for(random, 5, 2) & 0xffffU, 0x8005U);
  EXPECT_EQ(kOfRedis.hash_for(random, 5, 50), 0x8000000000000005U);
  const HashLayout of_ones{4, 64, true, 4, true, true};
  EXPECT_EQ(of_ones.hash_for(random, 3, 4) & 0xffU, 0x73U);
}

TEST(HashLayout, EachLikelyOneHasRoomForItsRanks) {
  for (const HashLayout& layout : likely_layouts(14, 32)) {
    EXPECT_THAT(layout.rank_bits(), testing::AllOf(testing::Ge(8U), testing::Le(18U)));
  }
  EXPECT_THAT(likely_layouts(14, 64), testing::Contains(kOfRedis));
  EXPECT_THAT(likely_layouts(22, 24), testing::IsEmpty());
}

TEST(HugeSets, TheOracleCountsThemAsTheSizeThatTheyStandFor) {
  HugeSet set(kOfRedis, Random(1));
  hll::Registers registers{};
  EXPECT_NEAR(estimate_after(registers, set.all_of_next(1000)), 1000, 30);
  for (const double size : {1e5, 1e9, 1e15}) {
    const Hashes hashes = set.grow_to(static_cast<std::uint64_t>(size));
    EXPECT_LT(hashes.size(), 12 * registers.size());
    EXPECT_NEAR(estimate_after(registers, hashes) / size, 1, 0.03);
  }
  Random random(1);
  registers = {};
  EXPECT_NEAR(estimate_after(registers, highest_hashes(kOfRedis, random, 26)) / 0x1p40, 1, 0.03);
}

}  // namespace
}  // namespace hllcheck::harness::raw_hashes_test
