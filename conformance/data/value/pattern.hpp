// Patterns for keys, as the MATCH of SCAN takes them. Every source is matched by this one.
#pragma once

#include <string_view>

namespace hllcheck::conformance {

/// `*`, `?`, `[a-z]`, `[^a]` and `\`, on bytes. Unlike a shell's, `[!a]` does not negate.
bool matches_pattern(std::string_view pattern, std::string_view key);

/// The same, but that an empty pattern, which is none, selects every key.
inline bool is_selected(std::string_view pattern, std::string_view key) {
  return pattern.empty() || matches_pattern(pattern, key);
}

}  // namespace hllcheck::conformance
