#include "conformance/data/compare/renames.hpp"

#include <gmock/gmock.h>

#include "harness/base/errors.hpp"
#include "harness/system/words.hpp"

namespace hllcheck::conformance::testing {
namespace {

Renames renames_of(const std::vector<std::string>& rules) { return Renames(rules); }

std::string suggestion_for(const std::string& from, const std::string& to) {
  RenameGuesser guesser;
  for (const char* id : {"1", "2", "3"}) {
    guesser.add_missing(from + id, id);
  }
  for (const char* id : {"1", "2", "3"}) {
    guesser.add_new(to + id, id);
  }
  return guesser.suggestion();
}

TEST(Renames, TheLongestPrefixWins) {
  const Renames renames = renames_of({"a:b:=y:", "a:=x:", "k\\==e"});
  for (const auto& [from, to] :
       {std::pair("a:b:1", "y:1"), {"a:c", "x:c"}, {"k=1", "e1"}, {"other", "other"}}) {
    EXPECT_EQ(renames.new_name(from, renames.rule_for(from)), to);
    EXPECT_EQ(renames.likely_old_name(to), from);
  }
}

TEST(Renames, MalformedAndConflictingRulesAreRefused) {
  EXPECT_THROW(renames_of({"a"}), InputError);
  EXPECT_THROW(renames_of({"a=b=c"}), InputError);
  EXPECT_THROW(renames_of({"a=b", "a=c"}), InputError);
  EXPECT_NO_THROW(renames_of({"a=b", "a=b"}));
}

TEST(Renames, ASuggestionKeepsWholePartsAndIsQuotedForAShell) {
  EXPECT_EQ(suggestion_for("old:", "world:"), "--rename old:=world:");
  EXPECT_EQ(suggestion_for("", "v2:"), shell_command({"--rename", "=v2:"}));
  EXPECT_EQ(suggestion_for("a:", "it's:"), shell_command({"--rename", "a:=it's:"}));
  EXPECT_EQ(suggestion_for("a:", "\x1b':"), "--rename $'a:=\\x1b\\x27:'");
  EXPECT_EQ(suggestion_for("same:", "same:"), "");
}

}  // namespace
}  // namespace hllcheck::conformance::testing
