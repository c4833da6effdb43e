#include "harness/net/address.hpp"

#include <gmock/gmock.h>

namespace hllcheck::harness {
namespace {

TEST(Address, EveryPartIsRead) {
  const Address address = parse_address("rediss://app:p%40ss@example.test:7000/3", {});
  EXPECT_EQ(address.user, "app");
  EXPECT_EQ(address.password, "p@ss");
  EXPECT_EQ(address.database, 3U);
  EXPECT_TRUE(address.tls);
  EXPECT_EQ(address.name(), "rediss://example.test:7000/3");
}

TEST(Address, NamesAreNormalized) {
  EXPECT_EQ(parse_address("valkey://host", {}).name(), "redis://host:6379");
  EXPECT_EQ(parse_address("redis://[::1]:1/", {}).name(), "redis://[::1]:1");
  EXPECT_EQ(parse_address("unix:///run/a@b.sock?db=2", {}).name(), "unix:///run/a@b.sock?db=2");
}

TEST(Address, APasswordNeedsNoEscaping) {
  EXPECT_EQ(parse_address("redis://:a/b?c#d@e@host", {}).password, "a/b?c#d@e");
  EXPECT_EQ(parse_address("redis://host?password=a@b", {}).password, "a@b");
}

TEST(Address, TheAddressOverridesTheUserOfTheCommandLine) {
  EXPECT_EQ(parse_address("redis://:pw@host", {.user = "flag"}).user, "flag");
  EXPECT_EQ(parse_address("redis://own:pw@host", {.user = "flag"}).user, "own");
  EXPECT_EQ(parse_address("redis://host?master=main", {}).primary, "main");
}

TEST(Address, AnErrorNeverRepeatsThePassword) {
  using namespace ::testing;
  for (const char* text : {"redis://:SECRET@", "redis://user:SECRET", "redis://host:65536",
                           "redis://host/SECRET", "redis://host/1/2", "redis://host?SECRET=1"}) {
    EXPECT_THAT([&] { parse_address(text, {}); },
                ThrowsMessage<InputError>(Not(HasSubstr("SECRET"))))
        << text;
  }
}

TEST(Address, PasswordsAreMaskedEvenInAMistypedAddress) {
  EXPECT_EQ(without_password("redis://user:pw@host:1"), "redis://***@host:1");
  EXPECT_EQ(without_password("redis://host?password=pw"), "redis://host?password=***");
  EXPECT_EQ(without_password("user:pw@host"), "***@host");
  EXPECT_EQ(without_password("backups/me@home.rdb"), "backups/me@home.rdb");
}

}  // namespace
}  // namespace hllcheck::harness
