#include "harness/case/value_file.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "hll/value.hpp"

namespace hllcheck {
namespace {

constexpr std::string_view kUtf8Bom = "\xef\xbb\xbf";

bool is_text(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char c) {
    return (c >= ' ' && c <= '~') || kBlanks.find(c) != std::string_view::npos;
  });
}

std::string without_blanks(std::string_view text) {
  std::string packed(text);
  std::erase_if(packed, [](char c) { return kBlanks.find(c) != std::string_view::npos; });
  return packed;
}

[[noreturn]] void refuse_character(std::string_view format, std::string_view text, std::size_t at) {
  throw InputError("it is not whole " + std::string(format) + ": " + quote(text.substr(at, 1)) +
                   " follows the first " + counted(at, "digit"));
}

std::string hex_digits(std::string_view text) {
  const std::string digits = lower_case(without_blanks(text));
  return digits.starts_with("0x") ? digits.substr(2) : digits;
}

std::string decode_hex(std::string_view text) {
  const std::string digits = hex_digits(text);
  if (const std::size_t bad = digits.find_first_not_of("0123456789abcdef");
      bad != std::string::npos) {
    refuse_character("hex", digits, bad);
  }
  if (std::optional<std::string> bytes = from_hex(digits)) {
    return *bytes;
  }
  throw InputError("it is not whole hex: it has an odd number of digits");
}

// By hand, because a fuzz target that links this file may link no library.
std::string decode_base64(std::string_view text) {
  constexpr std::string_view kAlphabet =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_";
  std::string digits = without_blanks(text);
  digits.erase(digits.find_last_not_of('=') + 1);
  std::string bytes;
  std::size_t bits = 0;
  for (std::size_t at = 0; at < digits.size(); ++at) {
    const std::size_t digit = kAlphabet.find(digits[at]);
    if (digit == std::string_view::npos) {
      refuse_character("base64", digits, at);
    }
    bits = bits << 6U | (digit < 64 ? digit : digit - 2);  // - and _ stand for + and / in URLs
    if (at % 4 != 0) {
      bytes += static_cast<char>(bits >> (6 - 2 * (at % 4)));
    }
  }
  if (digits.size() % 4 == 1) {
    throw InputError("it is not whole base64: a digit is missing or left over");
  }
  return bytes;
}

std::string decode_quoted(std::string_view text) {
  text = trimmed(text);
  text.remove_prefix(text.starts_with("1) ") ? 3 : 0);
  // redis-cli escapes every line break in a value, so a real one was added by a terminal.
  std::string line;
  for (const std::string_view part : lines_of(text)) {
    line += part;
  }
  line = line.starts_with('"') ? line : '"' + line + '"';
  std::string_view rest = line;
  const std::optional<std::string> bytes = take_quoted(rest);
  if (!bytes || !rest.empty()) {
    throw InputError(bytes ? "there is more after the closing quote: " + quote(abridged(rest, 24))
                           : "its quote is not closed");
  }
  return *bytes;
}

std::string decode(std::string_view text, ValueFormat format) {
  if (format == ValueFormat::quoted) {
    return decode_quoted(text);
  }
  return format == ValueFormat::hex ? decode_hex(text) : decode_base64(text);
}

// Each form spells the magic in its own way, so a value that has the magic is never in doubt.
std::optional<ValueFormat> format_by_magic(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('"') || text.starts_with("1) \"") || text.starts_with("HYLL\\x")) {
    return ValueFormat::quoted;
  }
  if (hex_digits(text.substr(0, 64)).starts_with(to_hex(hll::kMagic))) {
    return ValueFormat::hex;
  }
  return text.starts_with("SFlMT") ? std::optional(ValueFormat::base64) : std::nullopt;
}

// `redis-cli GET k > file` adds a newline, but 0a and 0d are also opcodes and dense bytes.
ValueFile read_raw(std::string_view file) {
  ValueFile value;
  if (file.starts_with(kUtf8Bom)) {
    file.remove_prefix(kUtf8Bom.size());
    value.ambiguities.emplace_back(
        "The file starts with a byte order mark, which was left out. If the stored value has it "
        "too, use --format raw.");
  }
  value.bytes = file;
  if (!file.ends_with('\n')) {
    return value;
  }
  if (hll::parse(file)) {
    value.ambiguities.emplace_back(
        "The last byte is a newline. The value is whole with it, so it was kept. If redis-cli "
        "added it, the stored value is damaged.");
    return value;
  }
  value.bytes.pop_back();
  if (value.bytes.ends_with('\r') && !hll::parse(value.bytes)) {
    value.bytes.pop_back();
  }
  value.ambiguities.emplace_back(
      "The file ends in a newline, which was left out, since redis-cli adds one. If it is part of "
      "the stored value, use --format raw: the value is then damaged.");
  return value;
}

// Text without the magic is no HyperLogLog in any reading; the reading only moves the offset.
ValueFile read_unmarked_text(std::string_view file, std::string_view text) {
  if (trimmed(text).empty() || trimmed(text) == "(nil)") {
    throw InputError("it holds no value; redis-cli prints this for a key that does not exist");
  }
  if (trimmed(text).starts_with("00000000: ") || trimmed(text).starts_with("00000000  ")) {
    throw InputError("it is a hex dump with offsets; give the digits alone, as xxd -p prints them");
  }
  for (const ValueFormat format : {ValueFormat::hex, ValueFormat::base64}) {
    try {
      std::string bytes = decode(text, format);
      if (bytes.size() >= hll::kHeaderSize && !text.starts_with(hll::kMagic)) {
        return {std::move(bytes),
                format,
                {"The file was read as " + std::string(name(format)) +
                 ", but might be the raw value: no reading starts with HYLL. --format chooses."}};
      }
    } catch (const InputError&) {
      continue;  // it is not in this format
    }
  }
  return read_raw(file);
}

}  // namespace

std::string_view name(ValueFormat format) {
  constexpr std::array<std::string_view, 4> kNames{"raw", "hex", "base64", "quoted"};
  return kNames.at(static_cast<std::size_t>(format));
}

ValueFile read_value(std::string_view file, std::optional<ValueFormat> format) {
  if (format == ValueFormat::raw) {
    return {std::string(file)};
  }
  const std::string text = without_bom(file);
  if (!format) {
    format = format_by_magic(text);
  }
  if (format) {
    return {decode(text, *format), *format};
  }
  if (!file.starts_with(kUtf8Bom) && text != file && text.starts_with(hll::kMagic)) {
    throw InputError(
        "it is a raw value that was saved as UTF-16 text, which loses bytes; save the output of "
        "redis-cli --no-raw instead");
  }
  return is_text(text) ? read_unmarked_text(file, text) : read_raw(file);
}

}  // namespace hllcheck
