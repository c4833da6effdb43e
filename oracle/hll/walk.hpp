// Passes over all opcodes of a sparse body, with the checks that each kind of build makes.
#pragma once

#include <string_view>

#include "hll/profile.hpp"
#include "hll/registers.hpp"

namespace hll {

/// The first total that a signed 32-bit number cannot hold.
inline constexpr std::uint64_t kWrappingTotal = std::uint64_t{1} << 31;

enum class Walked {
  accepted,
  /// The server replies INVALIDOBJ.
  refused,
  /// The server may corrupt its memory: nothing is defined from here on.
  unsafe,
};

/// The walk of a stale single-key PFCOUNT. `counts` means something only if it is accepted.
[[nodiscard]] Walked count_walk(std::string_view body, Walks walks, Histogram& counts);

/// The walk of multi-key PFCOUNT, of PFMERGE and of converting to dense. It unites the body with
/// `into`, which means something only if it is accepted.
[[nodiscard]] Walked copy_walk(std::string_view body, Walks walks, Registers& into);

}  // namespace hll
