#include "harness/report/calls.hpp"

#include <gmock/gmock.h>

#include "harness/case/case_file.hpp"
#include "harness/generate/law_steps.hpp"

namespace hllcheck::harness::calls_test {
namespace {

TEST(Calls, AreNumberedWithTheTrueSizesAndTheFailingStep) {
  const Case source = parse_steps(
      R"(NEWSKETCH a 8; PFADD a "e"+number(1..10); PFADD a "e"+number(11..20); PFADD b e20 "\x1b";)"
      "PFCOUNT a b; PFMERGE a b; COPY a c REPLACE; PFCOUNT c; ADDHASH h x'00000000000000ff';"
      "SET s bytes; PFCOUNT s");
  EXPECT_EQ(calls_text(source, 7),
            "     1. a = new_with(8)\n"
            "   2-3. add(a, \"e1\" to \"e20\")            # 20 elements\n"
            "     4. add(b, \"e20\", \"\\x1b\")            # 2 elements\n"
            "     5. count_union(a, b)                # 21 elements\n"
            "     6. merge(a, b)                      # 21 elements\n"
            "     7. c = load(dump(a))                # 21 elements\n"
            "->   8. count(c)                         # 21 elements\n"
            "     9. add_hash(h, 0x00000000000000ff)  # 1 hash\n"
            "    10. s = load(\"bytes\")\n"
            "    11. count(s)\n");
}

TEST(Calls, ALongCaseKeepsItsStartAndTheStepsBeforeTheFailure) {
  Case source;
  for (std::uint64_t number = 1; number <= 500; ++number) {
    add_range(source, "k", {"e", number, 1});
    source.add({"PFCOUNT", "k"});
  }
  const std::string text = calls_text(source, 999);
  EXPECT_EQ(std::ranges::count(text, '\n'), 26);
  EXPECT_THAT(text, testing::ContainsRegex("-> 1000. count\\(k\\) +# 500 elements\n$"));
}

}  // namespace
}  // namespace hllcheck::harness::calls_test
