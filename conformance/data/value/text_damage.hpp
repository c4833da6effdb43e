// Values that some program has treated as text on their way into the server.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hllcheck::conformance {

/// From the first 16 bytes: a HyperLogLog, a damaged one, or one that was turned into text.
bool starts_like_a_value(std::string_view start);

/// The valid value, if that is all but a final LF or CRLF.
std::optional<std::string> without_newline(std::string_view bytes);

struct TextDamage {
  /// A clause, such as "it is written in hex".
  std::string how;
  /// The valid value that it was, if nothing was lost.
  std::optional<std::string> original;
};

/// `is_valid` says whether the bytes parse: with ? for each high byte, they still may.
std::optional<TextDamage> find_text_damage(std::string_view bytes, bool is_valid);

}  // namespace hllcheck::conformance
