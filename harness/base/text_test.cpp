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

}  // namespace
}  // namespace hllcheck::harness
