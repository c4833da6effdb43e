#include "harness/target/versions.hpp"

#include <gtest/gtest.h>

#include "harness/target/detect_facts.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::harness {
namespace {

using Versions = std::vector<std::string>;

TEST(Versions, ALineOrARangeStandsForItsNewest) {
  const Versions offered{"6.2.5", "7.2.0", "7.2.8", "7.2.11", "7.20.1", "8.8.0", "8.8.1", "9.0.0"};
  EXPECT_EQ(newest_in(offered, "7.2"), "7.2.11");
  EXPECT_EQ(newest_in(offered, "8"), "8.8.1");
  EXPECT_EQ(newest_in(offered, "latest"), "9.0.0");
  EXPECT_EQ(newest_in(offered, "7.3"), std::nullopt);
  EXPECT_EQ(newest_of_each_line(offered, "7.2", "8.8"), (Versions{"7.2.11", "7.20.1", "8.8.1"}));
  EXPECT_EQ(newest_of_each_line(offered, "8", "latest"), (Versions{"8.8.1", "9.0.0"}));
  EXPECT_EQ(nearest_to(offered, "7.2.9"), (Versions{"7.2.0", "7.2.8", "7.2.11", "7.20.1"}));
}

TEST(Versions, AHintKnowsEachLineAndEachProduct) {
  const auto hint = [](const char* info) {
    return hinted_advisories(version_in(info)).at(3).evidence;
  };
  EXPECT_EQ(hint("redis_version:7.2.4\r\nvalkey_version:8.0.10"),
            "only the version number was checked. It suggests that the server is not affected");
  EXPECT_NE(
      hint("redis_version:7.2.4\r\nvalkey_version:8.1.2").find("the server is affected, unless"),
      std::string::npos);
  EXPECT_EQ(hint("redis_version:7.4.0\r\ndragonfly_version:df-v1.30.0"),
            "the version number does not show whether the server is affected");
}

}  // namespace

}  // namespace hllcheck::harness
