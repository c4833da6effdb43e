// What follows from a key's name: the patterns that it matches, and its slot in a cluster.
#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>

namespace hllcheck::conformance {

/// Matches as SCAN's MATCH does: `*`, `?`, `[a-z]`, `[^a]` and `\`, on bytes. Unlike in a shell,
/// `[!a]` does not negate.
bool matches_pattern(std::string_view pattern, std::string_view key);

/// Like matches_pattern(), but an empty pattern selects every key.
inline bool is_selected(std::string_view pattern, std::string_view key) {
  return pattern.empty() || matches_pattern(pattern, key);
}

inline constexpr std::size_t kSlots = 16384;
using SlotSet = std::bitset<kSlots>;

/// Adds the slots from `first` to `last`. Numbers past the last slot are ignored.
void add_slots(SlotSet& slots, std::uint64_t first, std::uint64_t last);

std::size_t slot_of(std::string_view key);

/// A hash tag, such as "{3560}", that puts a key in this slot.
const std::string& tag_for_slot(std::size_t slot);

}  // namespace hllcheck::conformance
