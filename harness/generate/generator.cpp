#include "harness/generate/generator.hpp"

#include "harness/generate/stories.hpp"
#include "harness/generate/sweep.hpp"

namespace hllcheck {

Generator::Generator(std::uint64_t seed, std::size_t random_cases, bool sweeps)
    : seed_(seed), random_cases_(random_cases) {
  if (sweeps) {
    sweep_ = sweep_of_valid_data();
    for (Case& bad : sweep_of_bad_input()) {
      sweep_.push_back(std::move(bad));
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

}  // namespace hllcheck
