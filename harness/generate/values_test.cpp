#include "harness/generate/values.hpp"

#include <gmock/gmock.h>

#include <set>

namespace hllcheck::harness {
namespace {

TEST(RandomValues, ValidOnesParseAndMostMalformedOnesDoNot) {
  Random random(1);
  int refused = 0;
  for (int drawn = 0; drawn < 100; ++drawn) {
    EXPECT_TRUE(hll::parse(random_valid_value(random))) << drawn;
    refused += hll::parse(random_malformed_value(random)) ? 0 : 1;
  }
  EXPECT_GT(refused, 70);
}

TEST(RandomValues, TheEdgesOfOpcodesAreTheRegistersAtBothEndsOfEach) {
  Opcodes opcodes{opcode_for(0, 10), opcode_for(3, 1)};
  pad_with_zeros(opcodes);
  const std::vector<std::size_t> edges = opcode_edges(sparse_value(opcodes));
  EXPECT_THAT(std::set(edges.begin(), edges.end()),
              testing::ElementsAre(0, 1, 8, 9, 10, 11, 12, 75, 76, 16318, 16319, 16382, 16383));
}

}  // namespace
}  // namespace hllcheck::harness
