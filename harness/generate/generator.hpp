// The cases of a run: the sweep, then random ones, then those that run in circumstances.
#pragma once

#include <vector>

#include "harness/case/case.hpp"
#include "harness/case/circumstance.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck::harness {

/// Each case depends on the seed and its number alone, so threads may ask in any order.
class Generator {
 public:
  /// Without `sweeps`, there are only the random cases.
  Generator(std::uint64_t seed, std::size_t random_cases, bool sweeps = true);

  /// The number of cases that run without circumstances.
  [[nodiscard]] std::size_t size() const { return sweep_.size() + random_cases_; }
  [[nodiscard]] Case at(std::size_t number) const;

  [[nodiscard]] const std::vector<Circumstances>& combinations() const { return combinations_; }
  /// The cases to run in one of them. The caller gives them the circumstances that it can arrange.
  /// `may_set` says that every target takes SET of a HyperLogLog.
  [[nodiscard]] std::vector<Case> cases_for(std::size_t combination, bool may_set) const;

 private:
  std::uint64_t seed_;
  std::size_t random_cases_;
  std::vector<Case> sweep_;
  std::vector<Circumstances> combinations_;
};

/// Chooses a few sets of circumstances that run together, none with a conflict. Each circumstance
/// without the trait `apart` is absent from most sets, and is in at least one in which nothing
/// masks it. The sets are large, so that most pairs are tested although few servers are started.
std::vector<Circumstances> draw_combinations(Random& random);

/// A random case of one of a few kinds, which aim at different parts of a server.
Case random_case(Random& random);

}  // namespace hllcheck::harness
