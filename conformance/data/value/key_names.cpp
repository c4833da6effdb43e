#include "conformance/data/value/key_names.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace hllcheck::conformance {
namespace {

// Consumes a class from `rest`, which starts after the [. An unclosed class runs to the end.
bool take_class(std::string_view& rest, char byte) {
  const bool negates = rest.starts_with('^');
  rest.remove_prefix(negates ? 1 : 0);
  bool has_it = false;
  while (!rest.empty() && rest[0] != ']') {
    const bool is_escape = rest[0] == '\\' && rest.size() >= 2;
    const bool is_range = !is_escape && rest.size() >= 3 && rest[1] == '-';
    const std::size_t last = is_escape ? 1 : (is_range ? 2 : 0);
    const auto from = static_cast<signed char>(rest[is_range ? 0 : last]);  // as on x86-64
    const auto to = static_cast<signed char>(rest[last]);
    const auto given = static_cast<signed char>(byte);
    has_it = has_it || (std::min(from, to) <= given && given <= std::max(from, to));
    rest.remove_prefix(last + 1);
  }
  rest.remove_prefix(rest.empty() ? 0 : 1);
  return has_it != negates;
}

// Consumes the first item of a pattern, which is not a star, and returns whether the byte matches.
bool take_item(std::string_view& pattern, char byte) {
  const char first = pattern[0];
  pattern.remove_prefix(1);
  if (first == '[') {
    return take_class(pattern, byte);
  }
  if (first == '\\' && !pattern.empty()) {
    return std::exchange(pattern, pattern.substr(1))[0] == byte;
  }
  return first == '?' || first == byte;
}

}  // namespace

bool matches_pattern(std::string_view pattern, std::string_view key) {
  if (key.empty()) {
    return pattern == "*";
  }
  // After a mismatch, it is enough to let the last star match one more byte.
  std::optional<std::string_view> after_star;
  std::size_t star_ends_at = 0;
  for (std::size_t at = 0; at < key.size();) {
    if (pattern.starts_with('*')) {
      pattern.remove_prefix(1);
      after_star = pattern;
      star_ends_at = at;
    } else if (!pattern.empty() && take_item(pattern, key[at])) {
      ++at;
    } else if (after_star) {
      pattern = *after_star;
      at = ++star_ends_at;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*') == std::string_view::npos;
}

// CRC-16 (XMODEM) of the key, or of what its first braces enclose.
std::size_t slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  if (const std::size_t close = key.find('}', open);
      close != std::string_view::npos && close > open + 1) {
    key = key.substr(open + 1, close - open - 1);
  }
  unsigned sum = 0;
  for (const char byte : key) {
    sum ^= static_cast<unsigned>(static_cast<std::uint8_t>(byte)) << 8U;
    for (int bit = 0; bit < 8; ++bit) {
      sum = (sum << 1U ^ ((sum & 0x8000U) != 0 ? 0x1021U : 0)) & 0xffffU;
    }
  }
  return sum % kSlots;
}

const std::string& tag_for_slot(std::size_t slot) {
  static const std::vector<std::string> kTags = [] {
    std::vector<std::string> tags(kSlots);
    for (std::size_t number = 0, left = kSlots; left > 0; ++number) {
      if (std::string& tag = tags[slot_of(std::to_string(number))]; tag.empty()) {
        tag = "{" + std::to_string(number) + "}";
        --left;
      }
    }
    return tags;
  }();
  return kTags.at(slot);
}

void add_slots(SlotSet& slots, std::uint64_t first, std::uint64_t last) {
  for (std::uint64_t slot = first; slot <= last && slot < kSlots; ++slot) {
    slots.set(slot);
  }
}

}  // namespace hllcheck::conformance
