#include "harness/shrink/shrinker.hpp"

#include <gtest/gtest.h>

#include "harness/case/case_file.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {
namespace {

// Shrinks while `fails` holds for the value that the case leaves in k.
template <typename Test>
std::string shrunk_while(std::string_view text, Test fails) {
  return to_text(shrink(read_case(text, "test").content, [&](const Case& candidate) {
    hll::Model model;
    for (const Step& step : candidate.steps) {
      model.run(expand(step));
    }
    return fails(model.stored("k").value_or("")) ? Attempt::still_fails : Attempt::passes;
  }));
}

TEST(Shrinker, LeavesTheOneElementThatMatters) {
  const auto raised = [](std::string_view bytes) {
    const hll::Result<hll::Value> value = hll::parse(bytes);
    return value && value->registers[777] != 0;
  };
  EXPECT_EQ(shrunk_while("PFADD o a\nPFADD k b element(0..900,9) c\nPFCOUNT k", raised),
            "PFADD k element(777,1)\n");
}

TEST(Shrinker, FindsTheLeastRepeatThatFails) {
  const auto wraps = [](std::string_view bytes) {
    return hll::classify(bytes) == hll::InputClass::wrapping_total;
  };
  EXPECT_EQ(shrunk_while("SET k x'48594c4c010000000000000000000080'+x'7fff'*200000+x'80'", wraps),
            "SET k x'48594c4c010000000000000000000080'+x'7fff'*131072\n");
}

TEST(Shrinker, StopsWhenToldAndKeepsWhatFailed) {
  const Case large{{Step{"PFADD", "k", "a", "b"}, Step{"PFCOUNT", "k"}}};
  int attempts = 0;
  EXPECT_EQ(shrink(large, [&](const Case&) { return ++attempts, Attempt::give_up; }), large);
  EXPECT_EQ(attempts, 1);
}

TEST(Shrinker, AMergeKeepsItsDestination) {
  const auto still_merges = [](const Case& one) {
    return contains(to_text(one), "PFMERGE") ? Attempt::still_fails : Attempt::passes;
  };
  EXPECT_EQ(to_text(shrink(parse_steps("PFADD a 1; PFMERGE d a b"), still_merges)), "PFMERGE d\n");
}

}  // namespace
}  // namespace hllcheck::harness
