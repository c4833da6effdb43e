// The slots among which a cluster shares its keys.
#pragma once

#include <bitset>
#include <string>
#include <string_view>

namespace hllcheck::conformance {

inline constexpr std::size_t kSlots = 16384;
using SlotSet = std::bitset<kSlots>;

std::size_t slot_of(std::string_view key);

/// Such as "{3560}": a key whose first braces are these is in that slot.
const std::string& tag_for_slot(std::size_t slot);

}  // namespace hllcheck::conformance
