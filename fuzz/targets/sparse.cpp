// Sparse parsing: one body, and the commands that read all of it.
#include "fuzz/targets/fuzz_target.hpp"

namespace hllcheck::fuzz::sparse_target {

static Step new_step(Random& random, const Aims& /*aims*/) {
  switch (random.below(8)) {
    case 0:
      return {"PFCOUNT", "a", "missing"};
    case 1:
      return {"PFDEBUG", "TODENSE", "a"};
    case 2:
      return {"PFDEBUG", "DECODE", "a"};
    case 3:
      return {"PFMERGE", "d", "a"};
    default:
      return {"PFCOUNT", "a"};
  }
}

constexpr SearchSpace kSpace{
    .start = "SET a x'48594c4c010000000000000000000080'+x'7fff'\nPFCOUNT a\n",
    .encoding = hll::Encoding::sparse,
    .most_steps = 2,
    .usual_cost = 8 << 10,
    .new_step = new_step};

const RegisteredTarget kTarget(case_target<kSpace>("sparse"));

}  // namespace hllcheck::fuzz::sparse_target
