#include "conformance/data/compare/difference.hpp"

#include <gmock/gmock.h>

#include "conformance/data/backup/testing.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance::testing {
namespace {

Lookup holding(const std::string& bytes, std::optional<std::int64_t> expires_at = {}) {
  Lookup lookup{Held::value, value_of(bytes)};
  lookup.stored.expiry.at = expires_at;
  return lookup;
}

// The time is 100 s, and the tolerance is 10 s.
KeyStatus status_of(const Lookup& before, const Lookup& after) {
  return difference_between(before, after, 100'000, 10'000).status;
}

TEST(KeyDifference, RegistersDecideAndNotBytes) {
  const Lookup before = holding(value_with(10));
  EXPECT_EQ(status_of(before, before), KeyStatus::identical);
  EXPECT_EQ(status_of(before, holding(value_with(10, hll::Encoding::dense))), KeyStatus::reencoded);
  EXPECT_EQ(status_of(before, holding(value_with(11))), KeyStatus::grew);
  EXPECT_EQ(difference_between(before, holding(value_with(7)), 0, 0).registers_lost, 3U);
}

TEST(KeyDifference, AKeyOnOneSideOnly) {
  const Lookup value = holding(value_with(1));
  EXPECT_EQ(status_of(value, {Held::nothing}), KeyStatus::missing);
  EXPECT_EQ(status_of(value, {Held::something_else}), KeyStatus::damaged);
  EXPECT_EQ(status_of({Held::nothing}, value), KeyStatus::is_new);
  EXPECT_EQ(status_of(value, {Held::hidden}), KeyStatus::not_compared);
  EXPECT_EQ(status_of({Held::unreadable}, value), KeyStatus::not_compared);
}

TEST(KeyDifference, HiddenBytesAreComparedByCount) {
  for (const auto& [count, status] : {std::pair(90, KeyStatus::count_fell),
                                      {99, KeyStatus::same_count},
                                      {110, KeyStatus::grew}}) {
    EXPECT_EQ(status_of(holding(value_with(100)), {.held = Held::hidden, .count = count}), status);
  }
}

TEST(KeyDifference, AnExpiredKeyMayBeGoneOrStartedAgain) {
  EXPECT_EQ(status_of(holding(value_with(5), 105'000), {}), KeyStatus::expired);
  EXPECT_EQ(status_of(holding(value_with(5), 115'000), {}), KeyStatus::missing);
  EXPECT_EQ(status_of(holding(value_with(5), 99'000), holding(value_with(1))), KeyStatus::expired);
}

TEST(KeyDifference, DamageIsBlamedOnTheMigrationOnlyIfItIsNew) {
  const Lookup truncated = holding(value_with(5).substr(0, 18));
  EXPECT_EQ(status_of(holding(value_with(5)), truncated), KeyStatus::damaged);
  EXPECT_EQ(status_of(truncated, truncated), KeyStatus::damaged_before);
  EXPECT_EQ(status_of(holding(to_hex(value_with(5))), holding(value_with(4))),
            KeyStatus::registers_lost);
}

TEST(KeyDifference, ExpiriesAreComparedWithTheTolerance) {
  EXPECT_EQ(compare_expiries({50'000}, {39'000}, 10'000), ExpiryChange::kept);
  EXPECT_EQ(compare_expiries({50'000}, {38'000}, 10'000), ExpiryChange::earlier);
  EXPECT_EQ(compare_expiries({50'000}, {62'000}, 10'000), ExpiryChange::renewed);
  EXPECT_EQ(compare_expiries({50'000}, {}, 0), ExpiryChange::lost);
  EXPECT_EQ(compare_expiries({}, {50'000}, 0), ExpiryChange::earlier);
  EXPECT_EQ(compare_expiries({}, {.is_known = false}, 0), ExpiryChange::unknown);
}

}  // namespace
}  // namespace hllcheck::conformance::testing
