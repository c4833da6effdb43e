#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::string_view kEscapedBytes = "\\\"\n\r\t\a\b";
constexpr std::string_view kEscapeLetters = "\\\"nrtab";

unsigned byte_at(std::string_view text, std::size_t offset) {
  return static_cast<unsigned char>(text[offset]);
}

bool is_visible_ascii(unsigned code) { return code >= 0x20 && code < 0x7f; }

// The length of the character at the front of `text` if it is harmless to show, else 0.
std::size_t harmless_length(std::string_view text) {
  const unsigned lead = byte_at(text, 0);
  if (lead < 0xc2 || lead > 0xf4) {
    return is_visible_ascii(lead) || lead == '\n' ? 1 : 0;
  }
  const std::size_t length = 2U + (lead >= 0xe0 ? 1U : 0U) + (lead >= 0xf0 ? 1U : 0U);
  unsigned code = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (i >= text.size() || (byte_at(text, i) & 0xc0U) != 0x80) {
      return 0;
    }
    code = code << 6U | (byte_at(text, i) & 0x3fU);
  }
  const auto within = [code](unsigned low, unsigned high) { return code >= low && code <= high; };
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool reorders = within(0x200e, 0x200f) || within(0x2028, 0x202e) || within(0x2066, 0x2069);
  const bool no_character = within(0xd800, 0xdfff) || within(0xfffe, 0xffff) || code > 0x10ffff;
  return code < 0xa0 || overlong || reorders || no_character ? 0 : length;
}

// Reads what follows a backslash inside double quotes.
char take_escape(std::string_view& text) {
  if (text.size() >= 3 && text[0] == 'x') {
    if (const auto byte = from_hex(text.substr(1, 2))) {
      text.remove_prefix(3);
      return byte->front();
    }
  }
  const char letter = text.front();
  text.remove_prefix(1);
  const std::size_t known = kEscapeLetters.find(letter);
  return known == std::string_view::npos ? letter : kEscapedBytes[known];
}

std::string shift_letters(std::string_view text, char from_a, char to_a) {
  std::string shifted(text);
  for (char& c : shifted) {
    if (c >= from_a && c < from_a + 26) {
      c = static_cast<char>(c - from_a + to_a);
    }
  }
  return shifted;
}

}  // namespace

// Fuzzers write and read dense values in hex thousands of times a second. These two loops use no
// table and no branch, so that they can be vectorised.
std::string to_hex(std::string_view bytes) {
  const auto digit = [](std::uint8_t value) {
    return static_cast<char>(value + (value < 10 ? '0' : 'a' - 10));
  };
  std::string digits(2 * bytes.size(), '\0');
  char* next = digits.data();
  for (const char byte : bytes) {
    *next++ = digit(static_cast<std::uint8_t>(byte) >> 4U);
    *next++ = digit(static_cast<std::uint8_t>(byte) & 0xfU);
  }
  return digits;
}

std::optional<std::string> from_hex(std::string_view digits) {
  if (digits.size() % 2 != 0) {
    return std::nullopt;
  }
  constexpr std::uint8_t kNoDigit = 0x10;
  const auto value_of = [](char digit) -> std::uint8_t {
    const auto number = static_cast<std::uint8_t>(digit - '0');
    const auto letter = static_cast<std::uint8_t>((digit | 0x20) - 'a');
    return number < 10 ? number : (letter < 6 ? static_cast<std::uint8_t>(letter + 10) : kNoDigit);
  };
  std::string bytes(digits.size() / 2, '\0');
  std::uint8_t all = 0;
  const char* next = digits.data();
  for (char& byte : bytes) {
    const std::uint8_t high = value_of(*next++);
    const std::uint8_t low = value_of(*next++);
    byte = static_cast<char>(high << 4U | low);
    all |= static_cast<std::uint8_t>(high | low);
  }
  return all < kNoDigit ? std::optional(std::move(bytes)) : std::nullopt;
}

std::string quote(std::string_view bytes) {
  std::string text = "\"";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (const std::size_t known = kEscapedBytes.find(bytes[i]); known != std::string_view::npos) {
      text += {'\\', kEscapeLetters[known]};
    } else if (is_visible_ascii(byte_at(bytes, i))) {
      text += bytes[i];
    } else {
      text += "\\x" + to_hex(bytes.substr(i, 1));
    }
  }
  return text + '"';
}

std::optional<std::string> take_quoted(std::string_view& text) {
  const char mark = text.front();
  std::string_view rest = text.substr(1);
  std::string_view plain = rest.substr(0, rest.find(mark));
  plain = plain.substr(0, plain.find('\\'));
  std::string bytes(plain);
  rest.remove_prefix(plain.size());
  while (!rest.empty()) {
    const char next = rest.front();
    rest.remove_prefix(1);
    if (next == mark) {
      text = rest;
      return bytes;
    }
    const bool escapes = next == '\\' && !rest.empty() && (mark == '"' || rest.front() == mark);
    bytes += escapes ? take_escape(rest) : next;
  }
  return std::nullopt;
}

std::optional<std::vector<std::string>> redis_words(std::string_view line) {
  std::vector<std::string> words;
  while (!(line = trimmed(line)).empty()) {
    std::string& word = words.emplace_back(line.substr(0, line.find_first_of(" \t\"'")));
    line.remove_prefix(word.size());
    if (line.starts_with('"') || line.starts_with('\'')) {
      const std::optional<std::string> quoted = take_quoted(line);
      if (!quoted) {
        return std::nullopt;
      }
      word += *quoted;
    }
  }
  return words;
}

std::string printable(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const std::size_t length = harmless_length(text);
    safe += length > 0 ? std::string(text.substr(0, length)) : "\\x" + to_hex(text.substr(0, 1));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string grouped(std::uint64_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) {
    digits.insert(end - 3, 1, ',');
  }
  return digits;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return grouped(number) + " " + std::string(noun) + (number == 1 ? "" : "s");
}

std::string as_sentence(std::string text) {
  text += text.ends_with('.') ? "" : ".";
  return text;
}

std::string abridged(std::string_view text, std::size_t longest) {
  return text.size() <= longest ? std::string(text)
                                : std::string(text.substr(0, longest - 3)) + "...";
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return contains(words, word);
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view one) { return text.starts_with(one); });
}

std::string_view text_before(std::string_view text, std::string_view mark) {
  return text.substr(0, text.find(mark));
}

std::string_view text_after(std::string_view text, std::string_view mark) {
  const std::size_t at = text.find(mark);
  return text.substr(at == std::string_view::npos ? text.size() : at + mark.size());
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  text.remove_prefix(is_there ? prefix.size() : 0);
  return is_there;
}

std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) < text.size();) {
    words.push_back(text.substr(at, text.find_first_of(separators, at) - at));
    at += words.back().size();
  }
  return words;
}

std::string lower_case(std::string_view text) { return shift_letters(text, 'A', 'a'); }

std::string upper_case(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  const bool has_returns = text.find('\r') != std::string_view::npos;
  while (!text.empty()) {
    lines.push_back(text.substr(0, has_returns ? text.find_first_of("\r\n") : text.find('\n')));
    text.remove_prefix(lines.back().size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  }
  return lines;
}

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    text += &part == parts.data() ? "" : separator;
    text += part;
  }
  return text;
}

std::string listed_with(std::span<const std::string> words, const char* last_joint) {
  return words.size() < 2 ? joined(words, "")
                          : joined(words.first(words.size() - 1), ", ") + last_joint + words.back();
}

}  // namespace hllcheck::harness
