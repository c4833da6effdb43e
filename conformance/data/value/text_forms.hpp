// The ways in which bytes are written as text. Each function gives nothing for any other text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hllcheck::conformance {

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

/// From one of iconv's character sets to another.
std::optional<std::string> transcoded(std::string_view text, const char* from, const char* to);

}  // namespace hllcheck::conformance
