#include "fuzz/campaign/crashes.hpp"

#include <gmock/gmock.h>

namespace hllcheck::fuzz {
namespace {

class CrashesTest : public testing::Test {
 protected:
  void crash(int times, const Signature& signature, const CrashState& state = {}) {
    for (; times > 0; --times) {
      crashes.add(KnownCrash::of(plan, signature), state);
    }
  }
  [[nodiscard]] std::size_t kinds_skipped(Skipping skipping) const {
    const std::string variable = crashes.settings(skipping).at(0);
    return known_crashes_in(variable.substr(variable.find('=') + 1)).size();
  }

  const Plan plan = make_plan({{Step{"PFADD", "a", "x"}, Step{"PFCOUNT", "a"}}});
  const CasePrediction prediction{plan, hll::Model()};
  const Signature on_valid_data{Kind::crash, "PFCOUNT", hll::InputClass::sparse};
  const CrashState in_count{"SEGV", {"hllCount"}};
  Crashes crashes;
};

TEST_F(CrashesTest, ValidDataIsSkippedOnlyAfterThreeCrashes) {
  crash(2, on_valid_data);
  EXPECT_FALSE(crashes.could_repeat(plan, prediction));
  crash(1, on_valid_data);
  EXPECT_TRUE(crashes.could_repeat(plan, prediction));
}

TEST_F(CrashesTest, DamagedDataIsSkippedAtOnceButSparinglyOnlyAfterEight) {
  const Signature damaged{Kind::crash, "PFCOUNT", hll::InputClass::wrapping_total};
  crash(1, damaged);
  EXPECT_EQ(kinds_skipped(Skipping::readily), 1);
  EXPECT_FALSE(crashes.could_repeat(plan, prediction));
  crash(6, damaged);
  EXPECT_EQ(kinds_skipped(Skipping::sparingly), 0);
  crash(1, damaged);
  EXPECT_EQ(kinds_skipped(Skipping::sparingly), 1);
}

TEST_F(CrashesTest, AHangIsAlwaysSkippedAndUndefinedBehaviourNever) {
  crash(10, {Kind::crash, "PFADD", hll::InputClass::sparse, "shift-base"});
  EXPECT_EQ(kinds_skipped(Skipping::readily), 0);
  crash(1, {Kind::hang, "PFCOUNT", hll::InputClass::sparse});
  EXPECT_EQ(kinds_skipped(Skipping::sparingly), 1);
}

TEST_F(CrashesTest, ACrashWithANewStackLetsItsInputsRunAgain) {
  crash(3, on_valid_data, in_count);
  EXPECT_TRUE(crashes.add_if_repeat(plan, prediction, in_count));
  const CrashState elsewhere{"SEGV", {"hllMerge"}};
  EXPECT_FALSE(crashes.add_if_repeat(plan, prediction, elsewhere));
  crash(1, on_valid_data, elsewhere);
  EXPECT_FALSE(crashes.could_repeat(plan, prediction));
}

TEST_F(CrashesTest, OnlyTheNewestInputsFitIntoTheEnvironment) {
  for (std::size_t hash = 1; hash <= 2001; ++hash) {
    crashes.add_input(hash);
  }
  EXPECT_THAT(crashes.settings(Skipping::readily).at(1),
              testing::AllOf(testing::StartsWith("HLLCHECK_SKIP_INPUTS=2001 2000 "),
                             testing::EndsWith(" 3 2")));
}

}  // namespace
}  // namespace hllcheck::fuzz
