// Unions: values of both encodings, with missing and repeated keys.
#include "fuzz/mutate/edits.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/generate/steps.hpp"

namespace hllcheck::fuzz::merge_target {

static Step new_step(Random& random, const Aims& /*aims*/) {
  const auto key = [&] { return random.pick({"a", "a", "b", "b", "c", "d"}); };
  if (random.one_in(4)) {
    return random.one_in(3) ? Step{"PFDEBUG", "SIMD", "OFF"}
                            : set_sparse_limit(random_limit(random));
  }
  if (random.one_in(4)) {
    return {"SET", key(), new_value(random, std::nullopt)};
  }
  Step step{random.pick({"PFMERGE", "PFMERGE", "PFCOUNT"})};
  for (std::uint64_t keys = random.between(1, 4); keys > 0; --keys) {
    step.emplace_back(key());
  }
  return step;
}

constexpr SearchSpace kSpace{.start =
                                 "SET a x'48594c4c010000000000000000000080'+x'7fff'\n"
                                 "SET b x'48594c4c010000000000000000000080'+x'7fff'\nPFMERGE a b\n",
                             .most_steps = 6,
                             .new_step = new_step};

const RegisteredTarget kTarget(case_target<kSpace>("merge"));

}  // namespace hllcheck::fuzz::merge_target
