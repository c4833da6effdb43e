// The ways in which bytes are written as text, and values that a program has treated as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hllcheck::conformance {

inline constexpr std::string_view kUtf8ByteOrderMark = "\xef\xbb\xbf";

// Each decoder returns nothing for text in any other form.

/// Blanks and a leading 0x are ignored.
std::optional<std::string> decode_hex(std::string_view text);
/// Either alphabet, with or without padding. Blanks are ignored.
std::optional<std::string> decode_base64(std::string_view text);
/// What redis-cli --no-raw prints, with or without the quotes.
std::optional<std::string> decode_quoted(std::string_view text);
/// A JSON string, with or without the quotes. Like redis-cli --json, it may hold any byte as it is.
std::optional<std::string> decode_json(std::string_view text);
/// b'...' or bytearray(b'...'), as Python prints them.
std::optional<std::string> decode_python(std::string_view text);
/// [72, 89, ...], with signed or unsigned bytes.
std::optional<std::string> decode_numbers(std::string_view text);

/// Whether the first 16 bytes are those of a HyperLogLog, even a damaged one or one written as
/// text.
bool starts_like_a_value(std::string_view start);

/// The value without a final LF or CRLF, if removing that leaves a valid value.
std::optional<std::string> without_newline(std::string_view bytes);

struct TextDamage {
  /// A clause, such as "the value is encoded as hex".
  std::string how;
  /// The valid value that it was, if nothing was lost.
  std::optional<std::string> original;
};

/// `is_valid` says whether the bytes parse. They may, even if each high byte was replaced by ?.
std::optional<TextDamage> find_text_damage(std::string_view bytes, bool is_valid);

}  // namespace hllcheck::conformance
