// From element to register, and back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "hll/registers.hpp"

namespace hll {

/// MurmurHash64A with Redis's seed.
[[nodiscard]] std::uint64_t hash(std::string_view element);

/// The register that an element falls in, and its rank. Before Redis 5.0 `max_rank` is 50.
[[nodiscard]] Placement place(std::string_view element, std::uint8_t max_rank = kMaxRank);

/// The one eight-byte element that has this hash.
[[nodiscard]] std::string element_with_hash(std::uint64_t wanted);

/// An eight-byte element with this placement. `variant` fills the hash's bits that neither index
/// nor rank depends on. Throws std::out_of_range for a placement that no element has.
[[nodiscard]] std::string element_for(Placement placement, std::uint64_t variant = 0);

}  // namespace hll
