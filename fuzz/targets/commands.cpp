// Whole sequences: every PF command, right and wrong, among the commands that move values about.
#include "fuzz/mutate/edits.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/generate/steps.hpp"

namespace hllcheck::fuzz::commands_target {

static Step new_step(Random& random, const Aims& aims) {
  if (random.one_in(8)) {
    return {"SET", random.pick({"a", "b", "c"}), new_value(random, std::nullopt)};
  }
  if (random.one_in(10)) {
    Step step{"PFDEBUG", random.pick({"GETREG", "DECODE", "ENCODING", "TODENSE", "SIMD", "other"}),
              "a", "b"};
    step.resize(random.between(2, 4));
    return step;
  }
  return random_step(random, aims());
}

constexpr SearchSpace kSpace{
    .start = "PFADD a x\nPFCOUNT a\n", .most_steps = 12, .new_step = new_step};

const RegisteredTarget kTarget(case_target<kSpace>("commands"));

}  // namespace hllcheck::fuzz::commands_target
