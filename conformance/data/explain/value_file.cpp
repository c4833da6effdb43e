#include "conformance/data/explain/value_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/data/backup/rdb.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/base/text.hpp"
#include "harness/system/user_files.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

[[noreturn]] void refuse_text(std::string_view reason) {
  throw InputError(fmt::format(
      "{}. The file must contain only the value or its DUMP payload, in one of these formats: raw "
      "bytes, hex, base64, the quoted output of redis-cli --no-raw, a JSON string (as printed by "
      "redis-cli --json), a Python literal, or a list of numbers",
      reason));
}

// Distinguishes text from a raw value, whose encoding byte is the control character 0 or 1.
bool has_no_controls(std::string_view text) {
  return std::ranges::none_of(text, [](char c) {
    return static_cast<std::uint8_t>(c) < ' ' && kBlanks.find(c) == std::string_view::npos;
  });
}

// Removes the "1) " that redis-cli prints before the only item of a list.
std::string_view without_index(std::string_view text) {
  text = trimmed(text);
  return text.substr(text.starts_with("1) ") ? 3 : 0);
}

std::optional<std::string> decode_as(ValueFormat format, std::string_view text) {
  // In the order of ValueFormat, without raw and dump, which are not text.
  constexpr std::array kDecoders{decode_hex,  decode_base64, decode_quoted,
                                 decode_json, decode_python, decode_numbers};
  return kDecoders.at(static_cast<std::size_t>(format) -
                      1)(format == ValueFormat::quoted ? without_index(text) : text);
}

// Takes the value out of a DUMP payload, and says whether it was one.
bool unwrap_payload(ValueFile& value, std::string_view payload) {
  if (starts_like_a_value(payload)) {
    return false;
  }
  DumpPayload read = read_dump_payload(payload);
  if (read.is_intact && !read.string) {
    throw InputError(
        "the file contains the DUMP payload of a key that is not a string, so the key is not a "
        "HyperLogLog");
  }
  if (read.is_intact) {
    value.bytes = std::move(*read.string);
    value.format = ValueFormat::dump;
  }
  return read.is_intact;
}

bool starts_as_payload(std::string_view bytes) {
  return bytes.starts_with('\0') && bytes.substr(0, 16).find(hll::kMagic) != std::string_view::npos;
}

// Almost any unquoted text decodes in some form, so the result must also look like a header.
bool has_some_header(std::string_view bytes) {
  const bool has_half_the_magic =
      bytes.size() >= hll::kHeaderSize && (bytes.starts_with("HY") || bytes.substr(2, 2) == "LL");
  return ((starts_like_a_value(bytes) || has_half_the_magic) && !has_no_controls(bytes)) ||
         bytes == hll::kMagic || starts_as_payload(bytes) || read_dump_payload(bytes).is_intact;
}

// redis-cli --quoted-json doubles each backslash of the quoted form, but leaves a quote as it is.
std::optional<std::string> decode_escaped_twice(std::string_view text) {
  if (!text.starts_with(R"("HYLL\\x0)") && !text.starts_with(R"("\\x00)")) {
    return std::nullopt;
  }
  if (const std::optional<std::string> once = decode_json(text)) {
    return decode_quoted(*once);
  }
  std::string halved;
  for (std::size_t at = 0; at < text.size(); at += text.substr(at, 2) == R"(\\)" ? 2U : 1U) {
    halved += text[at];
  }
  return decode_quoted(halved);
}

ValueFile read_text_form(std::string_view text) {
  text = trimmed(text);
  if (text.empty() || text == "(nil)" || text == "null" || text == "None") {
    throw InputError(
        "the file is empty or contains only a nil reply, which a client prints when the key does "
        "not exist. Check the key name and the database number");
  }
  if (text.starts_with("00000000: ") || text.starts_with("00000000  ")) {
    refuse_text(
        "the file is a hex dump with offsets. Save only the hex digits, as xxd -p prints them");
  }
  if (const std::optional<std::string> bytes = decode_escaped_twice(text)) {
    return {*bytes,
            ValueFormat::json,
            {"The input is escaped twice, so hllcheck read it as the output of redis-cli "
             "--quoted-json. If the input came from somewhere else, the stored value itself "
             "contains escape sequences. In that case, add --format quoted."}};
  }
  const bool is_in_quotes = without_index(text).starts_with('"');
  if (const auto bytes = is_in_quotes ? std::nullopt : decode_python(text)) {
    return {*bytes, ValueFormat::python};
  }
  for (const ValueFormat format : {ValueFormat::hex, ValueFormat::base64, ValueFormat::numbers,
                                   ValueFormat::quoted, ValueFormat::json}) {
    std::optional<std::string> bytes = decode_as(format, text);
    if (bytes && (is_in_quotes || has_some_header(*bytes))) {
      return {std::move(*bytes), format};
    }
  }
  refuse_text("the file contains text that is truncated or in an unknown format");
}

// `redis-cli GET k > file` adds a newline, but 0a and 0d are also opcodes and dense bytes.
ValueFile read_raw(std::string_view file) {
  ValueFile value;
  if (file.starts_with(kUtf8ByteOrderMark)) {
    file.remove_prefix(kUtf8ByteOrderMark.size());
    value.ambiguities.emplace_back(
        "The file starts with a byte order mark, which hllcheck ignored. If the mark is part of "
        "the stored value, add --format raw.");
  }
  for (const std::string_view end : {"", "\n", "\r\n"}) {
    if (file.ends_with(end) && unwrap_payload(value, file.substr(0, file.size() - end.size()))) {
      return value;
    }
  }
  value.bytes = file;
  if (!file.ends_with('\n')) {
    return value;
  }
  if (hll::parse(file)) {
    value.ambiguities.emplace_back(
        "The file ends with a newline byte. The value is valid with that byte, so hllcheck kept "
        "the byte. If redis-cli added the newline, the stored value is damaged.");
    return value;
  }
  value.bytes.pop_back();
  if (value.bytes.ends_with('\r') && !hll::parse(value.bytes)) {
    value.bytes.pop_back();
  }
  value.ambiguities.emplace_back(
      "The file ends with a newline, which hllcheck ignored because redis-cli adds a newline to "
      "its output. If the newline is part of the stored value, the value is damaged. Add --format "
      "raw to include the newline.");
  return value;
}

ValueFile read_any_form(std::string_view file) {
  if (rdb_dialect_of(file)) {
    throw InputError(
        "the file is an RDB file, not a single value. Use the scan command to check an RDB file");
  }
  const bool is_utf16 = file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff");
  const std::string text = decoded_text(std::string(file));
  if (is_utf16 && !has_no_controls(text)) {
    throw InputError(
        "the file contains a raw value that was saved as UTF-16 text, which loses bytes. Save the "
        "value again, with the --no-raw option of redis-cli");
  }
  if (!has_no_controls(text) || trimmed(text) == hll::kMagic) {
    return read_raw(file);
  }
  ValueFile value = read_text_form(text);
  unwrap_payload(value, std::string(value.bytes));
  return value;
}

}  // namespace

std::string_view name(ValueFormat format) {
  constexpr std::array<std::string_view, kValueFormats.size()> kNames{
      "raw", "hex", "base64", "quoted", "json", "python", "numbers", "dump"};
  return kNames.at(static_cast<std::size_t>(format));
}

ValueFile read_value(std::string_view file, std::optional<ValueFormat> format) {
  if (format == ValueFormat::raw) {
    return {std::string(file)};
  }
  if (format && format != ValueFormat::dump) {
    std::optional<std::string> bytes = decode_as(*format, decoded_text(std::string(file)));
    if (!bytes) {
      refuse_text(
          fmt::format("the file is truncated, or does not match --format {}", name(*format)));
    }
    ValueFile value{std::move(*bytes), *format};
    unwrap_payload(value, std::string(value.bytes));
    return value;
  }
  ValueFile value = read_any_form(file);
  if (value.format != ValueFormat::dump &&
      (format || (starts_as_payload(value.bytes) && !starts_like_a_value(value.bytes)))) {
    throw InputError(
        "the file is not a valid DUMP payload. The payload is truncated, or its checksum is wrong");
  }
  return value;
}

}  // namespace hllcheck::conformance
