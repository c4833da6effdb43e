#include <fmt/format.h>

#include "conformance/spec/requirements/probes.hpp"
#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

void check_splits(CheckContext& context) {
  for (const std::uint32_t run : kEdgeRuns) {
    context.judge(Aspect::bytes, fmt::format("PFADD k element({},2); PFADD j element({},2)",
                                             run - 1, hll::kRegisterCount - run));
  }
  for (int index = 10; index < 14; ++index) {
    context.judge(Aspect::bytes,
                  fmt::format("PFADD k element(10..13,1); PFADD k element({},2)", index));
  }
}

// The spelling depends on the order of insertion, so every order of five neighbours is tried.
void check_tidy_up(CheckContext& context) {
  std::array<std::size_t, 5> order{0, 1, 2, 3, 4};
  do {
    Step step{"PFADD", "k"};
    for (const std::size_t index : order) {
      step.push_back(Argument::element({index, 1}));
    }
    context.judge(Aspect::bytes, Case{{step}});
  } while (std::next_permutation(order.begin(), order.end()));
  for (int index = 0; index < 16 && context.has(Feature::load); ++index) {
    for (const char* body :
         {"80808080808080808080808080808080", "80848084808480848084848484848484"}) {
      context.judge(Aspect::bytes, fmt::format("SET k H'{}7fef'; PFADD k element({},{})", body,
                                               index, index < 10 ? 2 : 3));
    }
  }
}

void check_other_limits(CheckContext& context) {
  for (const auto& [limit, last] : {std::pair{0, 0}, {100, 28}, {1000, 400}, {20000, 9999}}) {
    context.judge(
        Aspect::bytes,
        fmt::format(R"(CONFIG SET hll-sparse-max-bytes {}; PFADD k "e"+number(0..{}); PFADD k e{})",
                    limit, std::max(last - 1, 0), last));
  }
}

}  // namespace

Topic sparse_topic() {
  return {
      "sparse",
      Level::bytes,
      "Editing a sparse value",
      {
          {"new-key",
           "A new key is a sparse header with a stale count of 0, then one XZERO of 16,384.",
           judged(Aspect::bytes, "PFADD k; PFADD j a b c")},
          {"split",
           "Raising a register replaces its opcode with what came before, a VAL of 1 and what "
           "comes after, each in its shortest form.",
           check_splits},
          {"keeps-spelling", "Nothing else is normalised: the other opcodes keep their spelling.",
           judged(Aspect::bytes, sweep_runs)},
          {"tidy-up",
           "After an edit, five steps from the opcode before join neighbouring VALs of one value, "
           "up to a run of 4.",
           check_tidy_up},
          {"high-rank", "A rank above 32 turns the value dense.",
           judged(Aspect::bytes,
                  "PFADD k element(5,32); PFADD k element(6,33); PFADD k element(5,1)")},
          {"default-limit",
           "An edit that makes a value longer than hll-sparse-max-bytes, 3000 with the header, "
           "turns it dense for good.",
           judged(Aspect::bytes,
                  "PFADD k \"e\"+number(0..999); PFADD k \"e\"+number(1000..1682); PFADD k e1683; "
                  "PFADD k e1684")},
          {"other-limits", "The limit is whatever hll-sparse-max-bytes says at the time.",
           check_other_limits},
          {"only-when-longer",
           "A value over the limit stays sparse through an edit that does not lengthen it.",
           judged(
               Aspect::bytes,
               "SET k H'80'*16384; PFADD k element(9,2); SET k H'83'*4096; PFADD k element(9,2)")},
          {"keeps-header",
           "Every command keeps the reserved bytes, and turning dense keeps the cached count too.",
           judged(Aspect::bytes,
                  "SET k x'48594c4c01a1b2c30700000000000000'+x'7fff'; PFADD k a; PFADD k "
                  "element(1,33); PFCOUNT k; PFMERGE k"),
           {Feature::load}},
          {"sequences", "Any sequence of commands leaves the very bytes that Redis would hold.",
           sequences_of(Aspect::bytes)},
      }};
}

}  // namespace hllcheck::conformance
