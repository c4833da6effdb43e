// Makes a failing case as small as it can while it still fails.
#pragma once

#include <compare>
#include <functional>

#include "harness/case/case.hpp"

namespace hllcheck::harness {

/// The size of a case. Its fields are compared in order: the circumstances that it needs, its
/// steps, the length of its text, the bytes that it sends, and how many of those are not zero.
struct Weight {
  std::size_t circumstances = 0;
  std::size_t steps = 0;
  std::size_t text = 0;
  std::uint64_t bytes = 0;
  std::size_t nonzero = 0;

  auto operator<=>(const Weight&) const = default;
};

Weight weight_of(const Case& whole);

enum class Attempt { still_fails, passes, give_up };

/// `attempt` is called only with cases that are lighter than the lightest that failed so far.
Case shrink(Case failing, const std::function<Attempt(const Case&)>& attempt);

}  // namespace hllcheck::harness
