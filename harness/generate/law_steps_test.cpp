#include "harness/generate/law_steps.hpp"

#include <gtest/gtest.h>

#include "harness/case/case_file.hpp"

namespace hllcheck::harness {
namespace {

TEST(LawSteps, ARangeIsSplitIntoCommandsInEitherOrder) {
  Case whole;
  add_range(whole, "k", {"", 1, 5}, AddOrder::downwards, 3);
  add_range(whole, "j", {"", 1, 0});
  EXPECT_EQ(whole, parse_steps("PFADD k number(5..3); PFADD k number(2..1); PFADD j"));
}

TEST(LawSteps, AMergedKeyIsCheckedWithTheElementsOfItsSources) {
  const Case checked = with_law_checks(parse_steps("PFADD a x; PFADD b y x; PFMERGE b a"));
  EXPECT_TRUE(to_text(checked).ends_with(
      to_text(parse_steps("PFCOUNT b; PFADD b x; PFADD b y; PFCOUNT b; PFADD all-of-b x; PFADD "
                          "all-of-b y; PFCOUNT all-of-b"))))
      << to_text(checked);
}

}  // namespace
}  // namespace hllcheck::harness
