#include "conformance/data/value/key_names.hpp"

#include <gmock/gmock.h>

namespace hllcheck::conformance::testing {
namespace {

TEST(KeyPattern, MatchesAsScanDoes) {
  for (const auto& [pattern, key] : {std::pair("a*", "a"),
                                     {"*:x", "a:b:x"},
                                     {"a?c", "abc"},
                                     {"[a-c]x", "bx"},
                                     {"[c-a]", "b"},
                                     {"[^a]", "b"},
                                     {"\\*", "*"},
                                     {"[ab", "b"},
                                     {"*", ""}}) {
    EXPECT_TRUE(matches_pattern(pattern, key)) << pattern;
  }
  for (const auto& [pattern, key] : {std::pair("a", "ab"),
                                     {"a?", "a"},
                                     {"[!a]", "b"},
                                     {"[^a]", "a"},
                                     {"\\*", "a"},
                                     {"**", ""}}) {
    EXPECT_FALSE(matches_pattern(pattern, key)) << pattern;
  }
}

TEST(KeyPattern, ManyStarsDoNotBacktrackExponentially) {
  EXPECT_FALSE(matches_pattern("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(2000, 'a')));
}

TEST(KeyPattern, AnEmptyPatternSelectsEveryKey) {
  EXPECT_TRUE(is_selected("", "key"));
  EXPECT_FALSE(is_selected("other", "key"));
}

TEST(KeySlot, IsTheCrc16OfTheKeyOrOfItsHashTag) {
  EXPECT_EQ(slot_of("123456789"), 0x31c3U);
  EXPECT_EQ(slot_of("a{123456789}b{c}"), 0x31c3U);
  EXPECT_NE(slot_of("{}{123456789}"), 0x31c3U);  // an empty tag does not count
}

TEST(KeySlot, EverySlotHasATag) {
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    ASSERT_EQ(slot_of("before" + tag_for_slot(slot) + "after"), slot);
  }
}

TEST(KeySlot, ARangeEndsAtTheLastSlot) {
  SlotSet slots;
  add_slots(slots, kSlots - 2, ~std::uint64_t{0});
  add_slots(slots, 5, 4);
  EXPECT_EQ(slots.count(), 2U);
}

}  // namespace
}  // namespace hllcheck::conformance::testing
