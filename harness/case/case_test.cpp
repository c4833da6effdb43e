#include <gmock/gmock.h>

#include "harness/base/errors.hpp"
#include "harness/case/case_file.hpp"
#include "harness/case/plan.hpp"
#include "harness/generate/generator.hpp"
#include "hll/hash.hpp"

namespace hllcheck::harness {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

hll::Command command_in(std::string_view line) {
  return expand(read_case(line, "test").content.steps.at(0));
}

std::string refusal_of(std::string_view text) {
  try {
    read_case(text, "f.case");
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

TEST(CaseText, PiecesRepeatsAndSeriesExpand) {
  EXPECT_THAT(command_in(R"(SET k "a b"+x'ff'*3+"\x41")"), ElementsAre("SET", "k",
                                                                       "a b\xff\xff\xff"
                                                                       "A"));
  EXPECT_THAT(command_in(R"(PFADD k "e"+number(10..8))"),
              ElementsAre("PFADD", "k", "e10", "e9", "e8"));
  EXPECT_EQ(hll::place(command_in("PFADD k element(4..5,33)").at(3)), (hll::Placement{5, 33}));
}

TEST(CaseText, GeneratedCasesSurviveBeingSaved) {
  const Generator generator(5, 300);
  for (std::size_t number = 0; number < generator.size(); number += 7) {
    const CaseFile file{generator.at(number), "some.id", "ertl-2019"};
    ASSERT_EQ(read_case(to_text(file), "test"), file) << number;
  }
}

TEST(CaseText, WindowsFilesReadTheSame) {
  EXPECT_EQ(read_case("# id: x\r\n\r\nPFADD k a \r\n", "f"), read_case("# id: x\nPFADD k a", "f"));
}

TEST(CaseText, ErrorsGiveTheLineAndTheCause) {
  EXPECT_EQ(refusal_of("PING\n\nSET k x'abc'"),
            "f.case, line 3: x'...' must contain only hex digits, two for each byte");
  EXPECT_THAT(refusal_of("PFADD k element(16384,1)"), HasSubstr("index of 0 to 16383"));
  EXPECT_THAT(refusal_of("# hllcheck case 3\nPING"), HasSubstr("not version 3"));
  EXPECT_THAT(refusal_of("# circumstances: rain\nPING"), HasSubstr("no circumstance named"));
  EXPECT_THAT(refusal_of("# circumstances: lru, LFU\nPING"), HasSubstr("cannot be combined"));
  EXPECT_THAT(refusal_of("# profile: x\nPING"), HasSubstr("no profile named"));
  EXPECT_THAT(refusal_of("replicaof h 1"), HasSubstr("cannot contain REPLICAOF"));
  EXPECT_THAT(refusal_of("# nothing"), HasSubstr("contains no commands"));
}

TEST(CaseText, ASmallFileCannotExpandWithoutBound) {
  for (const char* line :
       {"SET k \"ab\"*9223372036854775808", "PFADD k number(0..18446744073709551615)",
        "PFADD k \"a\"*1000000+number(1..1000000)"}) {
    EXPECT_THAT(refusal_of(line), HasSubstr("too large when its repeats")) << line;
  }
}

TEST(Plan, ReadsEachKeyBackAfterAPfCommand) {
  const Plan plan = make_plan({{Step{"SET", "x", "1"}, Step{"PFMERGE", "d", "a", "a"}}});
  ASSERT_EQ(plan.exchanges.size(), 4);
  EXPECT_THAT(plan.exchanges[3].command, ElementsAre("GET", "d"));
  EXPECT_EQ(plan.command_of(3), 1);
  EXPECT_THAT(plan.keys, ElementsAre("a", "d", "x"));
  EXPECT_TRUE(plan.can_be_undone);
  EXPECT_FALSE(make_plan({{Step{"SELECT", "1"}}}).can_be_undone);
}

TEST(CaseText, FoldingKeepsTheBytesAndFindsRepetitions) {
  const std::string bytes = "start" + Argument({{"abc", 50}, {"-"}, {"z", 11}}).bytes();
  const Argument folded(fold(bytes));
  EXPECT_EQ(to_text(folded), R"("start"+"abc"*50+"-zzzzzzzzzzz")");
  EXPECT_EQ(folded.bytes(), bytes);
}

TEST(CaseText, AScriptForRedisCliIsExpandedAndQuoted) {
  EXPECT_EQ(to_redis_cli_script(parse_steps("PFADD k 'e'+number(1..2) x'00'; PFCOUNT 'a b'")),
            "PFADD k e1 e2 \"\\x00\"\nPFCOUNT \"a b\"\n");
}

}  // namespace
}  // namespace hllcheck::harness
