// Adding and promotion: edits where opcodes meet, under any sparse limit.
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/generate/steps.hpp"

namespace hllcheck::fuzz::add_target {

static Step new_step(Random& random, const Aims& aims) {
  if (random.one_in(4)) {
    return random.one_in(4) ? Step{"PFCOUNT", "a"} : set_sparse_limit(random_limit(random));
  }
  return {"PFADD", "a", random_elements(random, aims())};
}

constexpr SearchSpace kSpace{
    .start = "SET a x'48594c4c010000000000000000000080'+x'7fff'\nPFADD a x\n",
    .encoding = hll::Encoding::sparse,
    .most_steps = 6,
    .usual_cost = 16 << 10,
    .new_step = new_step};

const RegisteredTarget kTarget(case_target<kSpace>("add"));

}  // namespace hllcheck::fuzz::add_target
