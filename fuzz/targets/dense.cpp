// Dense parsing: any registers, read with and without vector instructions.
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/generate/steps.hpp"

namespace hllcheck::fuzz::dense_target {

static Step new_step(Random& random, const Aims& aims) {
  switch (random.below(6)) {
    case 0:
      return {"PFCOUNT", "a"};
    case 1:
      return {"PFCOUNT", "a", "a"};
    case 2:
      return {"PFMERGE", "d", "a"};
    case 3:
      return {"PFADD", "a", aimed_element(random, aims(), hll::kMaxRank)};
    case 4:
      return {"PFDEBUG", "SIMD", "OFF"};
    default:
      return {"PFDEBUG", random.pick({"GETREG", "DECODE", "ENCODING", "TODENSE"}), "a"};
  }
}

constexpr SearchSpace kSpace{
    .start = "SET a x'48594c4c000000000000000000000080'+x'00'*12288\nPFCOUNT a\n",
    .encoding = hll::Encoding::dense,
    .most_steps = 4,
    .new_step = new_step};

const RegisteredTarget kTarget(case_target<kSpace>("dense"));

}  // namespace hllcheck::fuzz::dense_target
