#include "harness/judge/leak.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

// Memory grows by 8 bytes a round, but changes by `change` in one round of every `period`.
std::uint64_t leaked_with(int period, std::int64_t change) {
  std::int64_t used = 1'000'000;
  int round = 0;
  return bytes_leaked(
      [&] { return static_cast<std::uint64_t>(used += ++round % period == 0 ? change : 8); });
}

TEST(Leak, IsSeenThoughABufferGrowsOrIsTrimmedMeanwhile) {
  EXPECT_EQ(leaked_with(20, 4096), 8);
  EXPECT_EQ(leaked_with(20, -32768), 8);
}

TEST(Leak, IsNotGrowthThatStopsOrIsOftenGivenBack) {
  EXPECT_EQ(leaked_with(20, 0), 0);
  EXPECT_EQ(leaked_with(5, -32), 0);
}

}  // namespace
}  // namespace hllcheck::harness
