#include "harness/case/baseline.hpp"

#include <gmock/gmock.h>

#include "harness/base/errors.hpp"

namespace hllcheck::harness {
namespace {

TEST(Baseline, WhatIsWrittenReadsBack) {
  const Baseline baseline{{"a.b", "redis@7.2.8", "known # twice"},
                          {"c.d", "cmd:my \"server\" #1\n", ""}};
  EXPECT_EQ(read_baseline(to_text(baseline), "f"), baseline);
  EXPECT_THAT(to_text(baseline), testing::StartsWith("# hllcheck baseline 1\n"));

  const Baseline crashes = merged_baselines(
      baseline, {baseline[1], {"crash.a", "*", "why", "assertion 'a # \"b\"' in f < g"}});
  EXPECT_EQ(crashes.size(), 3U);
  EXPECT_EQ(read_baseline(to_text(crashes), "f"), crashes);
  EXPECT_THAT(to_text(crashes), testing::StartsWith("# hllcheck baseline 2\n"));
}

TEST(Baseline, HandAndWindowsEditsReadTheSame) {
  const Baseline expected{{"a.b", "x", "why"}, {"c.d", "*", ""}};
  EXPECT_EQ(read_baseline("   A.b\t x#why \r\n\r\n# note\r\nc.d", "f"), expected);
}

TEST(Baseline, ADoubtfulLineIsNamed) {
  for (const char* line : {"a.b x because", "a.b,x", "title", "a.b \"x", "# hllcheck baseline 3",
                           "a.b \xe2\x80\x9cx\xe2\x80\x9d"}) {
    EXPECT_THAT([&] { read_baseline(std::string("c.d\n") + line, "f"); },
                testing::ThrowsMessage<InputError>(testing::StartsWith("f, line 2: ")))
        << line;
  }
}

TEST(Baseline, AStarStandsForAnyText) {
  const auto fits = [](const char* pattern) {
    return BaselineEntry{"a.b", pattern}.is_for("redis@7.2.8");
  };
  for (const char* pattern : {"*", "redis@*", "*@7.*.8", "redis@7.2.8"}) {
    EXPECT_TRUE(fits(pattern)) << pattern;
  }
  for (const char* pattern : {"redis@7.2", "edis*", "*@7", "redis@7.2.8*8"}) {
    EXPECT_FALSE(fits(pattern)) << pattern;
  }
}

}  // namespace
}  // namespace hllcheck::harness
