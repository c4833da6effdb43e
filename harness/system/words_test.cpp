#include "harness/system/words.hpp"

#include <gmock/gmock.h>

#include "harness/base/errors.hpp"

namespace hllcheck::harness {
namespace {

TEST(ShellWords, QuotesAndBackslashesWorkAsInAShell) {
  EXPECT_THAT(split_words(R"( a\ b 'c\"'"d" "e\"\n" '' $HOME* )"),
              testing::ElementsAre("a b", R"(c\"d)", R"(e"\n)", "", "$HOME*"));
}

TEST(ShellWords, AnOpenQuoteIsRefusedButStillHasItsPlace) {
  EXPECT_THROW(split_words("a 'b c"), InputError);
  const ShellWord last = shell_words("a 'b c").back();
  EXPECT_EQ(last.start, 2U);
  EXPECT_EQ(last.end, 6U);
}

TEST(ShellCommand, QuotesOnlyTheWordsThatAShellWouldChange) {
  EXPECT_EQ(shell_command({"scan", "redis://h:1/0", "a b", "", "=x", "it's", "$(x)", "*"}),
            R"(scan redis://h:1/0 'a b' '' '=x' 'it'\''s' '$(x)' '*')");
}

TEST(ShellCommand, StaysOnOnePrintableLine) {
  EXPECT_EQ(shell_command({"a\n'\x1b\xff"}), R"($'a\x0a\x27\x1b\xff')");
}

}  // namespace
}  // namespace hllcheck::harness
