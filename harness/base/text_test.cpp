#include "harness/base/text.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

TEST(Text, QuotingKeepsEveryByte) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) {
    bytes += static_cast<char>(byte);
  }
  const std::string quoted = quote(bytes) + " rest";
  std::string_view rest = quoted;
  EXPECT_EQ(take_quoted(rest), bytes);
  EXPECT_EQ(rest, " rest");
  EXPECT_EQ(from_hex(to_hex(bytes)), bytes);
  EXPECT_EQ(from_hex(upper_case(to_hex(bytes))), bytes);
}

TEST(Text, ALineIsSplitAsRedisSplitsIt) {
  EXPECT_EQ(redis_words(R"( a  b"c\x41 d" '#' )"), (std::vector<std::string>{"a", "bcA d", "#"}));
  EXPECT_EQ(redis_words("a 'b"), std::nullopt);
}

TEST(Text, HexMustBeWholePairs) {
  for (const char* digits : {"a", "0g", "0G", "+1", "-1", " 1", "0:", "/0", "0@", "`0", "0\xe1"}) {
    EXPECT_EQ(from_hex(digits), std::nullopt) << digits;
  }
}

TEST(Text, PrintableDisarmsControlsButKeepsLetters) {
  EXPECT_EQ(printable("a\x1b[2J\r\xc2\x9b\xff"), R"(a\x1b[2J\x0d\xc2\x9b\xff)");
  EXPECT_EQ(printable(*from_hex("e280ae")), R"(\xe2\x80\xae)");
  EXPECT_EQ(printable("caf\xc3\xa9\n"), "caf\xc3\xa9\n");
}

TEST(Text, LineEndsOfEveryKindAreRead) {
  EXPECT_EQ(lines_of("a\r\nb\rc\n\nd"), (std::vector<std::string_view>{"a", "b", "c", "", "d"}));
}

TEST(Text, ContainsFindsAPartOfATextAndAnItemOfAList) {
  EXPECT_TRUE(contains(std::string("sparse"), "par"));
  EXPECT_FALSE(contains(std::vector<std::string>{"sparse"}, "par"));
  EXPECT_FALSE(contains("abc", '\0'));
  EXPECT_TRUE(contains_any("dense", {"x", "ns"}));
  EXPECT_FALSE(starts_with_any("dense", {"x", "ns"}));
}

TEST(Text, AMissingMarkLeavesAllBeforeItAndNothingAfterIt) {
  EXPECT_EQ(text_before("a: b: c", ": "), "a");
  EXPECT_EQ(text_after("a: b: c", ": "), "b: c");
  EXPECT_EQ(text_before("a", ": "), "a");
  EXPECT_EQ(text_after("a", ": "), "");
}

TEST(Text, SplittingGivesNoEmptyWords) {
  EXPECT_EQ(split_at(", a,,b c ", " ,"), (std::vector<std::string_view>{"a", "b", "c"}));
  EXPECT_TRUE(split_at("  ").empty());
}

TEST(Text, NumbersAndListsAreWrittenForPeople) {
  EXPECT_EQ(counted(1, "key"), "1 key");
  EXPECT_EQ(counted(1234567, "key"), "1,234,567 keys");
  EXPECT_EQ(grouped(100), "100");
  EXPECT_EQ(abridged("abcdefg", 6), "abc...");
  EXPECT_EQ(abridged("abcdef", 6), "abcdef");
  EXPECT_EQ(listed_with(std::vector<std::string>{"a", "b", "c"}, " or "), "a, b or c");
}

}  // namespace
}  // namespace hllcheck::harness
