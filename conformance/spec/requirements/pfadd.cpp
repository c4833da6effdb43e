#include <fmt/format.h>

#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

void check_binary_elements(CheckContext& context) {
  for (const char* pair : {R"("" "\x00")", R"("a\x00b" "a\x00c")", R"("\xfe" "\xff")", R"(a A)",
                           R"(a "a ")", R"("a\r\n" "a\n")", "1 01", "1 1.0", "0 -0",
                           R"("\xc3\xa9" "\xe9")", R"("\xc3\xa9" "e\xcc\x81")"}) {
    context.judge(Aspect::replies, fmt::format("PFADD k {0}; PFCOUNT k; PFADD k {0}", pair));
  }
  context.judge(Aspect::replies, R"(PFADD k ""; PFCOUNT k; PFADD k "")");
}

void check_many_elements(CheckContext& context) {
  Step step{"PFADD", "k", "first"};
  step.insert(step.end(), 5000, "again");
  step.emplace_back("last");
  context.judge(Aspect::replies, Case{{step, Step{"PFCOUNT", "k"}}});
}

}  // namespace

Topic pfadd_topic() {
  return {
      "pfadd",
      Level::commands,
      "PFADD",
      {
          {"creates-key",
           "PFADD of a first element makes the key and replies 1.",
           judged(Aspect::replies, "PFADD k a; PFCOUNT k"),
           {Feature::changed}},
          {"repeats",
           "PFADD replies 0 if all its elements are there already, and 1 if one raises the count.",
           judged(Aspect::replies,
                  "PFADD k a b c; PFADD k a; PFADD k c b a; PFCOUNT k; PFADD k d a; PFADD k a e; "
                  "PFADD k f f; PFCOUNT k; PFADD k f"),
           {Feature::changed}},
          {"no-elements",
           "PFADD without elements makes an empty key and replies 1, or 0 if the key exists.",
           judged(Aspect::replies,
                  "PFADD k; EXISTS k; PFADD k; PFCOUNT k; PFADD k a; PFADD k; PFCOUNT k"),
           {Feature::keyspace}},
          {"binary-elements",
           "An element is any bytes, none of which is dropped, decoded or normalised.",
           check_binary_elements},
          {"long-elements", "Every byte of an element of 1 MiB counts.",
           judged(Aspect::replies,
                  "PFADD k \"a\"*1048575+\"b\"; PFADD k \"a\"*1048575+\"c\"; PFADD k "
                  "\"b\"+\"a\"*1048575; PFADD k \"a\"*1048575+\"b\"; PFCOUNT k")},
          {"many-elements",
           "One PFADD takes thousands of elements, and adds the last as well as the first.",
           check_many_elements},
          {"binary-keys",
           "A key is any bytes, and each has a HyperLogLog of its own.",
           judged(Aspect::replies,
                  "PFADD \"\" a; PFADD \"k\\x00a\" a b; PFADD \"k\\x00b\" a b c; PFADD "
                  "\"\\xff\\r\\n\" a b c d; PFADD K a; PFCOUNT \"\"; PFCOUNT \"k\\x00a\"; PFCOUNT "
                  "\"k\\x00b\"; PFCOUNT \"\\xff\\r\\n\"; PFCOUNT k"),
           {Feature::keyspace}},
      }};
}

}  // namespace hllcheck::conformance
