// Ids as applications have them. A weak hash spreads random bytes well, but these badly.
#pragma once

#include <span>

#include "harness/case/case.hpp"

namespace hllcheck::conformance {

struct IdShape {
  /// In the plural.
  std::string_view name;
  /// Appends the ids with the numbers from `first` to `last`. Numbers below 2^32 give distinct ids.
  void (*append)(Step& step, std::uint64_t first, std::uint64_t last);
};

std::span<const IdShape> id_shapes();

}  // namespace hllcheck::conformance
