#include "conformance/data/value/text_forms.hpp"

#include <nlohmann/json.hpp>
#include <openssl/evp.h>

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::conformance {
namespace {

std::string without_blanks(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](char c) { return kBlanks.find(c) != std::string_view::npos; });
  return packed;
}

// Each form escapes the line breaks of a value, so a real one was added by a terminal.
std::string on_one_line(std::string_view text) {
  std::string line(trimmed(text));
  std::erase_if(line, [](char c) { return c == '\n' || c == '\r'; });
  return line;
}

std::string in_double_quotes(std::string_view text) {
  const std::string line = on_one_line(text);
  return line.starts_with('"') ? line : '"' + line + '"';
}

// Other languages have other escapes, such as \0 and \e, which would be silently misread.
bool has_only_known_escapes(std::string_view text) {
  for (std::size_t at = text.find('\\'); at != std::string_view::npos;
       at = text.find('\\', at + 2)) {
    const std::string_view escape = text.substr(at + 1, 3);
    if (escape.starts_with('x') ? escape.size() < 3 || !from_hex(escape.substr(1))
                                : escape.find_first_of("nrtab\\\"'") != 0) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::string> decode_hex(std::string_view text) {
  const std::string digits = lower_case(without_blanks(text));
  return from_hex(std::string_view(digits).substr(digits.starts_with("0x") ? 2 : 0));
}

std::optional<std::string> decode_base64(std::string_view text) {
  std::string digits = without_blanks(text);
  digits.erase(digits.find_last_not_of('=') + 1);
  std::replace(digits.begin(), digits.end(), '-', '+');
  std::replace(digits.begin(), digits.end(), '_', '/');
  if (digits.size() % 4 == 1 || digits.find('=') != std::string::npos) {
    return std::nullopt;
  }
  const std::size_t size = digits.size() * 3 / 4;
  digits.append((4 - digits.size() % 4) % 4, 'A');
  std::string bytes(digits.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(digits.data()),
                      static_cast<int>(digits.size())) != std::ssize(bytes)) {
    return std::nullopt;
  }
  bytes.resize(size);
  return bytes;
}

std::optional<std::string> decode_quoted(std::string_view text) {
  const std::string line = in_double_quotes(text);
  std::string_view rest = line;
  const std::optional<std::string> bytes = take_quoted(rest);
  return rest.empty() && has_only_known_escapes(line) ? bytes : std::nullopt;
}

// Read as Latin-1, a bare byte and the \u00XX of the same number are one character.
std::optional<std::string> decode_json(std::string_view text) {
  const nlohmann::json parsed = nlohmann::json::parse(
      transcoded(in_double_quotes(text), "LATIN1", "UTF-8").value_or(""), nullptr, false);
  if (!parsed.is_string()) {
    return std::nullopt;
  }
  const auto& characters = parsed.get_ref<const std::string&>();
  return transcoded(characters, "UTF-8", "LATIN1").value_or(characters);
}

std::optional<std::string> decode_python(std::string_view text) {
  const std::string line = on_one_line(text);
  std::string_view literal = line;
  if (constexpr std::string_view kCall = "bytearray(";
      literal.starts_with(kCall) && literal.ends_with(')')) {
    literal = literal.substr(kCall.size(), literal.size() - kCall.size() - 1);
  }
  literal.remove_prefix(literal.starts_with('b') ? 1 : 0);
  if (literal.size() < 2 || literal.find_first_of("'\"") != 0 || literal.back() != literal[0]) {
    return std::nullopt;
  }
  std::string requoted = "\"";
  bool is_escaped = false;
  for (const char c : literal.substr(1, literal.size() - 2)) {
    if (c == literal[0] && !is_escaped) {
      return std::nullopt;
    }
    requoted += c == '"' && !is_escaped ? "\\\"" : std::string(1, c);
    is_escaped = c == '\\' && !is_escaped;
  }
  return decode_quoted(requoted + '"');
}

std::optional<std::string> decode_numbers(std::string_view text) {
  // Anything but a flat list is refused before the parser builds a tree of it.
  text = trimmed(text);
  if (!text.starts_with('[') || text.find_first_of("[{", 1) != std::string_view::npos) {
    return std::nullopt;
  }
  const nlohmann::json numbers = nlohmann::json::parse(text, nullptr, false);
  if (!numbers.is_array()) {
    return std::nullopt;
  }
  std::string bytes;
  for (const nlohmann::json& number : numbers) {
    if (!number.is_number_integer() || number.get<double>() < -128 || number.get<double>() > 255) {
      return std::nullopt;
    }
    bytes += static_cast<char>(number.get<int>());
  }
  return bytes;
}

}  // namespace hllcheck::conformance
