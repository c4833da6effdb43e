// Any HyperLogLog: a story of adds, merges, counts and dumps, and then the checks of the laws.
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/generate/law_steps.hpp"

namespace hllcheck::fuzz::laws_target {

constexpr std::size_t kMostSteps = 10;

// Large sets are slow, and the corpus keeps those that reach something new.
static std::uint64_t largest_set(Random& random) {
  return random.one_in(12) ? kLargestInput.arguments : random.pick({16U, 200U, 1000U});
}

// One element more or fewer walks a sketch over a change of its representation.
static void resize(Series& series, Random& random) {
  const std::uint64_t span = series.span();
  series.last = series.first + (random.one_in(3) ? random.between(span / 2, 2 * span + 1)
                                                 : random.near(span, 3, span + 3));
}

static void edit_story(Case& story, Random& random) {
  std::vector<Step>& steps = story.steps;
  const auto at = steps.begin() + static_cast<std::ptrdiff_t>(random.below(steps.size()));
  std::optional<Series>& series = at->back().series;
  const std::uint64_t choice = random.below(8);
  if (choice < 2 && series && series->rank == 0) {
    resize(*series, random);
  } else if ((choice == 2 && steps.size() > 1) || steps.size() == kMostSteps) {
    steps.erase(at);
  } else if (choice == 4 && random.one_in(2)) {
    steps.insert(at, random_library_step(random));
  } else if (choice == 3) {
    *at = random_law_step(random, largest_set(random));
  } else {
    steps.insert(random.one_in(2) ? at : steps.end(), random_law_step(random, largest_set(random)));
  }
}

constexpr SearchSpace kSpace{
    .start = "PFADD a \"e\"+number(1..3)\nPFADD b \"e\"+number(2..5)\nPFMERGE a b\n",
    .most_steps = kMostSteps,
    .edit = edit_story};

static std::shared_ptr<const Case> checked_story(std::string_view input) {
  const std::shared_ptr<const Case> story = kSpace.read(input);
  return story ? std::make_shared<const Case>(with_law_checks(*story)) : nullptr;
}

const RegisteredTarget kTarget(
    {.name = "laws", .to_case = checked_story, .space = &kSpace, .is_generic = true});

}  // namespace hllcheck::fuzz::laws_target
