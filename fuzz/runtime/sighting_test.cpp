#include "fuzz/runtime/sighting.hpp"

#include <gtest/gtest.h>

namespace hllcheck::fuzz {
namespace {

Difference wrong_union() {
  return {
      {Kind::estimate, "PFCOUNT union", hll::InputClass::dense, "count"}, 2, "a \"7\"", "8 or 9"};
}

TEST(SightingComment, IsReadBackFromTheEndOfACase) {
  const std::optional<Difference> seen =
      sighting_in("PFCOUNT a b\n" + sighting_comment(wrong_union()), 3);
  ASSERT_TRUE(seen);
  EXPECT_EQ(seen->signature, wrong_union().signature);
  EXPECT_EQ(seen->step, 2);
  EXPECT_EQ(seen->expected, "a \"7\"");
  EXPECT_EQ(seen->actual, "8 or 9");
}

TEST(SightingComment, IsIgnoredIfItIsCutOrAboutAMissingStep) {
  const std::string comment = sighting_comment(wrong_union());
  EXPECT_FALSE(sighting_in(comment, 2));
  for (std::size_t length = 0; length + 1 < comment.size(); ++length) {
    EXPECT_FALSE(sighting_in(comment.substr(0, length), 3)) << length;
  }
}

TEST(SightingComment, CannotNameAnotherFolderOrAKindThatNoFuzzerSees) {
  Difference seen = wrong_union();
  seen.signature.field = "../x";
  EXPECT_FALSE(sighting_in(sighting_comment(seen), 3));
  seen.signature = {Kind::cost};
  EXPECT_FALSE(sighting_in(sighting_comment(seen), 3));
}

}  // namespace
}  // namespace hllcheck::fuzz
