// Makes a failing case as small as it can while it still fails.
#pragma once

#include <compare>
#include <functional>

#include "harness/case/case.hpp"

namespace hllcheck::harness {

/// How many circumstances a case needs, how much of it there is to read, then how much to send,
/// then how much of it is not zeros.
struct Weight {
  std::size_t circumstances = 0;
  std::size_t steps = 0;
  std::size_t text = 0;
  std::uint64_t bytes = 0;
  std::size_t ink = 0;

  auto operator<=>(const Weight&) const = default;
};

Weight weight_of(const Case& whole);

enum class Attempt { still_fails, passes, give_up };

/// `attempt` is called only with cases that are lighter than the lightest that failed so far.
Case shrink(Case failing, const std::function<Attempt(const Case&)>& attempt);

// The simpler forms of one argument that are worth trying.

/// Tries an argument in place of the current one, and says whether it was kept.
using TryArgument = std::function<bool(const Argument&)>;

/// Offers ever simpler forms of `argument`, building on each one that is kept.
void simplify(Argument argument, const TryArgument& keep);

/// Offers to take away spans of `size()` things: halves first, then ever shorter ones. `remove`
/// gets a start and a length, and says whether it took that span away. It gives up after `timeout`
/// refusals in a row.
void whittle(const std::function<std::size_t()>& size,
             const std::function<bool(std::size_t, std::size_t)>& remove, std::size_t timeout);

}  // namespace hllcheck::harness
