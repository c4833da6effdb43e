#include "harness/generate/generator.hpp"

#include "harness/generate/sweep.hpp"

namespace hllcheck::harness {
namespace {

// A longer run draws more combinations, and so more pairs of circumstances.
constexpr std::size_t kCasesForEachDraw = 6000;
constexpr std::size_t kMostDraws = 100;
constexpr std::size_t kRandomCasesInCombination = 60;

// Released servers crash under the lowest sparse limits, and circumstances are slow to set up again
// after a crash. So a case that sets the limit is left out, as is a large one.
bool suits_a_combination(const Case& drawn) {
  const Extent extent = extent_of(drawn);
  return extent.bytes < 100'000 && extent.arguments < 5000 && drawn.steps.size() < 60 &&
         std::ranges::none_of(drawn.steps,
                              [](const Step& step) { return is_word(step[0], "CONFIG"); });
}

}  // namespace

Generator::Generator(std::uint64_t seed, std::size_t random_cases, bool sweeps)
    : seed_(seed), random_cases_(random_cases) {
  if (sweeps) {
    sweep_ = sweep_of_valid_data();
    std::ranges::move(sweep_of_bad_input(), std::back_inserter(sweep_));
    Random random(~seed);
    for (auto draws = std::clamp<std::size_t>(random_cases / kCasesForEachDraw, 1, kMostDraws);
         draws > 0; --draws) {
      extend(combinations_, draw_combinations(random));
    }
    for (const Circumstance one : all_circumstances()) {
      if (facts_of(one).has(Trait::apart)) {
        combinations_.push_back({one});
      }
    }
  }
}

Case Generator::at(std::size_t number) const {
  if (number < sweep_.size()) {
    return sweep_[number];
  }
  Random random(seed_, number - sweep_.size());
  return random_case(random);
}

std::vector<Case> Generator::cases_for(std::size_t combination, bool may_set) const {
  const Circumstances circumstances = combinations_.at(combination);
  if (circumstances.has(Trait::apart)) {
    return fixed_cases_for(circumstances);
  }
  const bool is_slow = circumstances.has(Trait::waits_for_the_disk);
  Cases cases;
  Random random(~seed_, combination);
  const std::size_t wanted = std::min(random_cases_, kRandomCasesInCombination) / (is_slow ? 6 : 1);
  while (cases.size() < wanted) {
    Case drawn = random.one_in(3) ? random.pick(sweep_) : random_case(random);
    if (suits_a_combination(drawn)) {
      cases.push_back(std::move(drawn));
    }
  }
  if (!is_slow) {
    sweep_large_commands(cases, may_set);
  }
  sweep_for_circumstances(cases);
  return cases;
}

}  // namespace hllcheck::harness
