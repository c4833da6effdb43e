#include <gtest/gtest.h>

#include "hll/testing.hpp"

namespace hll::testing {
namespace {

// What live servers counted after the decimal strings 0 to n-1 were added.
TEST(Estimate, MatchesServersOfEachEra) {
  struct Row {
    int elements;
    std::int64_t classic, beta, ertl;
  };
  const std::vector<Row> rows{{10, 10, 10, 10},
                              {1000, 1000, 1001, 1001},
                              {10000, 9976, 9999, 9987},
                              {40000, 40483, 40376, 40380},
                              {45000, 45477, 45440, 45456},
                              {60000, 60434, 60462, 60453},
                              {100000, 99556, 99567, 99565},
                              {1000000, 1009838, 1009839, 1009972}};
  Value value;
  int added = 0;
  for (const Row& row : rows) {
    while (added < row.elements) {
      value.add(std::to_string(added++));
    }
    EXPECT_EQ(estimate(value.registers, Estimator::classic), row.classic);
    EXPECT_EQ(estimate(value.registers, Estimator::beta), row.beta);
    EXPECT_EQ(estimate(value.registers, Estimator::ertl), row.ertl);
  }
}

// As Redis 3.2.13 and 4.0.14 reply. A division in place of their reciprocal gives other last
// digits.
TEST(Estimate, TheOlderOnesMatchAHugeCountToItsLastDigit) {
  Registers registers = all_at(39);
  for (std::size_t index = 0; index < registers.size(); index += 8) {
    registers[index] = 38;
  }
  EXPECT_EQ(estimate(registers, Estimator::classic), 5'774'635'542'383'603);
  EXPECT_EQ(estimate(registers, Estimator::beta), 5'774'635'542'383'603);
}

TEST(Estimate, OfNothingIsZero) {
  for (const Estimator estimator : kEstimators) {
    EXPECT_EQ(estimate(Registers{}, estimator), 0);
  }
}

TEST(Estimate, IsNotDefinedAtSaturation) {
  EXPECT_GT(estimate(all_at(49)), std::int64_t{1} << 62);
  EXPECT_EQ(estimate(all_at(50)), std::nullopt);
  EXPECT_EQ(estimate(all_at(51)), std::nullopt);
  EXPECT_EQ(estimate(all_at(63)), std::nullopt);
}

TEST(Estimate, RefusesAHistogramThatMissesRegisters) {
  EXPECT_THROW((void)estimate(Histogram{}), std::invalid_argument);
}

}  // namespace
}  // namespace hll::testing
