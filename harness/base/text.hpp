// Bytes as text, and back.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

inline constexpr std::string_view kBlanks = " \t\r\n";

std::string to_hex(std::string_view bytes);
/// Nothing unless the text is whole pairs of hex digits.
std::optional<std::string> from_hex(std::string_view digits);

/// In double quotes, with the escapes that redis-cli reads and writes. The result is ASCII.
std::string quote(std::string_view bytes);
/// Reads a string in double or single quotes from the front of `text`, as redis-cli does, and
/// removes it. Nothing if the quote is not closed.
std::optional<std::string> take_quoted(std::string_view& text);
/// Splits a line as Redis does: a quote may open in the middle of a word, and a # starts no
/// comment. Nothing if a quote is not closed.
std::optional<std::vector<std::string>> redis_words(std::string_view line);

/// Safe to show anywhere: control characters, broken UTF-8 and marks that reorder text become \xNN.
/// Line feeds stay.
std::string printable(std::string_view text);

/// "12,304"
std::string grouped(std::uint64_t number);
/// "1 key", "2 keys"
std::string counted(std::uint64_t number, std::string_view noun);
/// With one full stop at its end.
std::string as_sentence(std::string text);
/// At most `longest` characters, with "..." where the rest was.
std::string abridged(std::string_view text, std::size_t longest);

bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts);
bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);
/// Up to the first `mark`, or the whole text if it has none.
std::string_view text_before(std::string_view text, std::string_view mark);
/// From the end of the first `mark`, or empty if the text has none.
std::string_view text_after(std::string_view text, std::string_view mark);
/// Removes `prefix` from the front of `text`, and says whether it was there.
bool take_prefix(std::string_view& text, std::string_view prefix);
/// The words between any of the separators. None of them is empty.
std::vector<std::string_view> split_at(std::string_view text, std::string_view separators = " ");
std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Split at LF, CRLF or CR.
std::vector<std::string_view> lines_of(std::string_view text);
std::string joined(std::span<const std::string> parts, std::string_view separator);
/// "a, b and c"
std::string listed_with(std::span<const std::string> words, const char* last_joint);

}  // namespace hllcheck::harness
