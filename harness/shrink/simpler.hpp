// The simpler forms of one argument that are worth trying.
#pragma once

#include <functional>

#include "harness/case/case.hpp"

namespace hllcheck {

/// Tries an argument in place of the current one, and says whether it was kept.
using TryArgument = std::function<bool(const Argument&)>;

/// Offers ever simpler forms of `argument`, building on each one that is kept.
void simplify(Argument argument, const TryArgument& keep);

/// Offers to take away spans of `size()` things: halves first, then ever shorter ones. `remove`
/// gets a start and a length, and says whether it took that span away. It gives up after `patience`
/// refusals in a row.
void whittle(const std::function<std::size_t()>& size,
             const std::function<bool(std::size_t, std::size_t)>& remove, std::size_t patience);

}  // namespace hllcheck
