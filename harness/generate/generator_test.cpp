#include "harness/generate/generator.hpp"

#include <gtest/gtest.h>

#include <set>

#include "harness/judge/transcript.hpp"
#include "hll/hash.hpp"

namespace hllcheck::harness {
namespace {

TEST(Generator, ACaseDependsOnlyOnSeedAndNumber) {
  const Generator generator(9, 50);
  const std::size_t last = generator.size() - 1;
  EXPECT_EQ(generator.at(last), Generator(9, 500).at(last));
  EXPECT_NE(generator.at(last), Generator(10, 50).at(last));
  EXPECT_NE(generator.at(last), generator.at(last - 1));
}

TEST(Generator, TheSweepReachesEveryClassRankAndRegister) {
  std::set<hll::InputClass> classes;
  std::set<std::size_t> indexes;
  std::set<int> ranks;
  std::size_t longest_element = 0;
  std::size_t most_keys = 0;
  const Generator generator(1, 0);
  for (std::size_t number = 0; number < generator.size(); ++number) {
    if (extent_of(generator.at(number)).bytes > 16 << 20) {
      continue;
    }
    const Plan plan = make_plan(generator.at(number));
    const CasePrediction prediction(plan, hll::Model());
    for (std::size_t at = 0; at < prediction.size(); ++at) {
      classes.insert(prediction[at].input);
    }
    most_keys = std::max(most_keys, plan.keys.size());
    for (const Exchange& exchange : plan.exchanges) {
      for (std::size_t i = 2; exchange.command[0] == "PFADD" && i < exchange.command.size(); ++i) {
        const hll::Placement placement = hll::place(exchange.command[i]);
        indexes.insert(placement.index);
        ranks.insert(placement.rank);
        longest_element = std::max(longest_element, exchange.command[i].size());
      }
    }
  }
  EXPECT_EQ(classes.size(), static_cast<std::size_t>(hll::InputClass::unknown) + 1);
  EXPECT_EQ(indexes.size(), hll::kRegisterCount);
  EXPECT_EQ(ranks.size(), hll::kMaxRank);
  EXPECT_GE(longest_element, 1 << 20);
  EXPECT_GE(most_keys, 500);
}

}  // namespace
}  // namespace hllcheck::harness
