#include <gmock/gmock.h>

#include "harness/compile/toolchain.hpp"

namespace hllcheck::harness {
namespace {

TEST(BuildLog, GivesTheFirstErrorWithTheSourceThatItQuotes) {
  EXPECT_EQ(first_error_in("CC a.o\na.c:1: warning: old\na.c:3: error: first\n  typo;\n  ^\n"
                           "a.c:9: error: second\nmake: *** Error 1\n"),
            "a.c:3: error: first\n  typo;\n  ^");
}

TEST(BuildLog, GivesEachMissingSymbolOnce) {
  EXPECT_EQ(first_error_in("a.o: undefined reference to `f'\nb.o: undefined reference to `f'\n"
                           "ld: error: duplicate symbol: g\nclang: error: linker failed\n"),
            "undefined reference to `f'\nduplicate symbol: g");
}

TEST(BuildLog, CountsTheLinkerErrorsThatItLeavesOut) {
  std::string log;
  for (int symbol = 0; symbol < 45; ++symbol) {
    log += "undefined symbol: f" + std::to_string(symbol) + "\n";
  }
  EXPECT_THAT(first_error_in(log), testing::EndsWith("f39\nand 5 more"));
}

TEST(BuildLog, FallsBackOnItsEndWithoutControlCharacters) {
  EXPECT_EQ(first_error_in("\x1b[31mKilled\n"), "\\x1b[31mKilled");
}

}  // namespace
}  // namespace hllcheck::harness
