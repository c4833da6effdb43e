#include "conformance/spec/requirements/topics.hpp"

namespace hllcheck::conformance {
namespace {

// Filling the gaps of `d` first lengthens it past the limit, and later joins would shorten it
// again.
void check_merge_order(CheckContext& context) {
  context.judge(
      Aspect::bytes,
      "PFADD a element(4..0,1) element(9..7,1); PFADD b element(5..6,1); PFMERGE d a; PFMERGE a b");
  context.judge(Aspect::bytes,
                "SET d H'4063'+x'8000'*1490+x'73f7'; PFADD s element(50,1) element(100..3079,1); "
                "PFMERGE d s");
}

void check_dense_bodies(CheckContext& context) {
  const bool has_switch = context.admits(case_of("PFDEBUG SIMD ON")) &&
                          !context.observe(case_of("PFDEBUG SIMD ON")).front().is_error();
  for (int round = 0; round < 20; ++round) {
    hll::Registers registers;
    std::generate(registers.begin(), registers.end(),
                  [&] { return static_cast<std::uint8_t>(context.random().between(0, 48)); });
    Case whole = has_switch && round % 2 == 1 ? case_of("PFDEBUG SIMD OFF") : Case{};
    whole.add_all(with_value(dense_value(registers), case_of("PFMERGE d k; PFCOUNT k missing")));
    context.judge(Aspect::bytes, whole);
  }
}

}  // namespace

Topic merging_topic() {
  return {"merging",
          Level::bytes,
          "What PFMERGE stores",
          {
              {"stays-sparse",
               "Merging sparse values gives a sparse value, and with no input an empty one of 18 "
               "bytes.",
               judged(Aspect::bytes,
                      "PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE a b; PFMERGE e"),
               {},
               "from 4.0.7; always dense before"},
              {"dense-input", "If any input is dense, so is the result.",
               judged(Aspect::bytes,
                      "PFADD s a; SET z x'48594c4c000000000000000000000080'+x'00'*12288; PFMERGE d "
                      "s z; PFMERGE e z s; PFMERGE s z; PFMERGE z")},
              {"index-order",
               "Sparse registers are raised one at a time in index order, so the result can turn "
               "dense although it would have fitted.",
               check_merge_order,
               {},
               "from 4.0.7; always dense before"},
              {"dense-bodies",
               "Merging one dense value into a new key copies its body, on the vector path and the "
               "scalar one.",
               check_dense_bodies},
              {"any-two-ranks",
               "Of any two ranks in a register, in either encoding, the higher is stored.",
               judged(Aspect::bytes, sweep_rank_pairs),
               {},
               "from 5.0"},
          }};
}

}  // namespace hllcheck::conformance
