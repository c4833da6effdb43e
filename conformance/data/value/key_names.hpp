// What follows from a key's name: the patterns that it matches, and its slot in a cluster.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

namespace hllcheck::conformance {

// Patterns for keys, as the MATCH of SCAN takes them. Every source is matched by this one.

/// `*`, `?`, `[a-z]`, `[^a]` and `\`, on bytes. Unlike a shell's, `[!a]` does not negate.
bool matches_pattern(std::string_view pattern, std::string_view key);

/// The same, but that an empty pattern, which is none, selects every key.
inline bool is_selected(std::string_view pattern, std::string_view key) {
  return pattern.empty() || matches_pattern(pattern, key);
}

// The slots among which a cluster shares its keys.

inline constexpr std::size_t kSlots = 16384;
using SlotSet = std::bitset<kSlots>;

/// Adds the slots from `first` to `last`. Numbers past the last slot are ignored.
void add_slots(SlotSet& slots, std::uint64_t first, std::uint64_t last);

std::size_t slot_of(std::string_view key);

/// Such as "{3560}": a key whose first braces are these is in that slot.
const std::string& tag_for_slot(std::size_t slot);

}  // namespace hllcheck::conformance
