// The numbered cases of a run: the sweep, then random ones.
#pragma once

#include <vector>

#include "harness/case/case.hpp"

namespace hllcheck {

class Generator {
 public:
  Generator(std::uint64_t seed, std::size_t random_cases, bool sweeps = true);

  [[nodiscard]] std::size_t size() const { return sweep_.size() + random_cases_; }
  /// It depends on the seed and the number alone, so threads may ask in any order.
  [[nodiscard]] Case at(std::size_t number) const;

 private:
  std::uint64_t seed_;
  std::size_t random_cases_;
  std::vector<Case> sweep_;
};

}  // namespace hllcheck
