#include "harness/net/info.hpp"

#include <gmock/gmock.h>

namespace hllcheck::harness {
namespace {

TEST(Info, AFieldIsFoundByItsWholeName) {
  const std::string info = "used_memory_rss:9\r\nused_memory:5\r\nrole:master\r\n";
  EXPECT_EQ(info_number(info, "used_memory"), 5U);
  EXPECT_EQ(info_number(info, "role"), std::nullopt);
  EXPECT_EQ(info_field(info, "memory"), "");
  EXPECT_EQ(info_field("master_host:" + std::string(90, 'h'), "master_host").size(), 90U);
}

TEST(Info, AFigureAtTheEndOfALongLineIsRead) {
  const std::string info =
      "cmdstat_get:calls=2,usec=100,usec_per_call=50.00,rejected_calls=512\r\n";
  EXPECT_EQ(info_figure(info, "cmdstat_get", "rejected_calls"), 512U);
  EXPECT_EQ(info_figure(info, "cmdstat_get", "calls"), 2U);
  EXPECT_EQ(info_figure(info, "cmdstat_set", "calls"), 0U);
}

TEST(Info, TheKeyspaceListsOnlyDatabases) {
  const auto sizes = keyspace_in("dbfilename:x\r\ndb0:keys=5,expires=1\r\ndb12:keys=7\r\n");
  ASSERT_EQ(sizes.size(), 2U);
  EXPECT_EQ(sizes.at(0).expires, 1U);
  EXPECT_EQ(sizes.at(12).keys, 7U);
}

TEST(Info, AProductsOwnVersionComesBeforeItsRedisVersion) {
  EXPECT_EQ(version_in("redis_version:7.2.4\r\nvalkey_version:9.1.0\r\n"), "valkey 9.1.0");
  EXPECT_EQ(version_in("uptime:1\r\n"), "");
}

TEST(Info, ADecimalMustBeWholeAndInRange) {
  EXPECT_EQ(parse_decimal<std::int64_t>("-12"), -12);
  for (const char* text : {"", "1x", " 1", "-1", "65536"}) {
    EXPECT_EQ(parse_decimal<std::uint16_t>(text), std::nullopt) << text;
  }
}

}  // namespace
}  // namespace hllcheck::harness
