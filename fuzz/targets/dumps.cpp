// A reader of any format: it must refuse an altered dump, or give a sketch that survives use. A
// campaign seeds this with what the target itself dumps.
#include "fuzz/mutate/edits.hpp"
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/case/indirect.hpp"
#include "harness/generate/law_steps.hpp"

namespace hllcheck::fuzz::dumps_target {

constexpr std::size_t kMostSteps = 12;

static void edit_use(std::vector<Step>& steps, Random& random) {
  const auto place = [&](std::size_t last) {
    return steps.begin() + static_cast<std::ptrdiff_t>(random.between(1, last));
  };
  if (steps.size() == kMostSteps || (steps.size() > 2 && random.one_in(3))) {
    steps.erase(place(steps.size() - 1));
    return;
  }
  Step step = random_law_step(random, random.one_in(8) ? 8000 : 100);
  steps.insert(place(steps.size()), std::move(step));
}

static void edit_load(Case& whole, Random& random) {
  Step& load = whole.steps.front();
  if (load.size() != 3 || !is_word(load[0], "SET") || random.one_in(8)) {
    return edit_use(whole.steps, random);
  }
  std::string bytes = load[2].bytes();
  for (std::uint64_t edits = random.one_in(4) ? random.between(2, 4) : 1; edits > 0; --edits) {
    edit_dump(bytes, random);
  }
  load[2] = Argument(std::move(bytes));
}

// A seed is this start, with a real dump as the value of its first step.
constexpr SearchSpace kSpace{
    .start =
        "SET a x'00'\nPFCOUNT a\nGET a\nPFADD b \"e\"+number(1..20)\n"
        "PFCOUNT a b\nPFMERGE b a\nPFCOUNT b\nPFADD a \"e\"+number(1..40)\n"
        "PFMERGE a b\nCOPY a c REPLACE\nPFCOUNT a\n",
    .most_steps = kMostSteps,
    .edit = edit_load};

const RegisteredTarget kTarget(case_target<kSpace>(kDumpsTarget, true));

}  // namespace hllcheck::fuzz::dumps_target
