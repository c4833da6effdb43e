// Recognizes a value that a program has treated as text, and undoes that where it can.
#include <algorithm>
#include <array>

#include "conformance/data/value/stored_value.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/system/user_files.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

using namespace std::string_view_literals;
using Decoded = std::optional<std::string>;

// A value that is read and written again and again gains a layer each time.
constexpr int kMostLayers = 4;

Decoded decode_escapes(std::string_view text) {
  const Decoded bytes = decode_quoted(text);
  return bytes ? bytes : decode_json(text);
}

Decoded decode_utf16le(std::string_view text) { return transcoded(text, "UTF-16LE", "LATIN1"); }
Decoded decode_utf16be(std::string_view text) { return transcoded(text, "UTF-16BE", "LATIN1"); }
Decoded decode_marked_utf16(std::string_view text) { return transcoded(text, "UTF-16", "LATIN1"); }
Decoded drop_mark(std::string_view text) {
  return std::string(text.substr(kUtf8ByteOrderMark.size()));
}

struct TextStart {
  /// How the magic and a valid encoding look in this form.
  std::string_view start;
  const char* name;
  Decoded (*decode)(std::string_view);
};

constexpr auto kTextStarts =
    std::to_array<TextStart>({{"48594c4c0", "hex", decode_hex},
                              {"48594C4C0", "hex", decode_hex},
                              {"SFlMTA", "base64", decode_base64},
                              {"HYLL\\x0", "escape sequences", decode_quoted},
                              {"HYLL\\u000", "escape sequences", decode_json},
                              {"\"HYLL\\", "escape sequences", decode_escapes},
                              {"b'HYLL\\", "escape sequences", decode_python},
                              {"b\"HYLL\\", "escape sequences", decode_python},
                              {"H\0Y\0L\0L\0"sv, "UTF-16", decode_utf16le},
                              {"\0H\0Y\0L\0L"sv, "UTF-16", decode_utf16be},
                              {"\xff\xfeH\0Y\0L\0L\0"sv, "UTF-16", decode_marked_utf16},
                              {"\xfe\xff\0H\0Y\0L\0L"sv, "UTF-16", decode_marked_utf16},
                              {"\xef\xbb\xbfHYLL", "UTF-8 with a byte order mark", drop_mark}});

const TextStart* text_start_of(std::string_view bytes) {
  const auto* form = std::ranges::find_if(kTextStarts, [&](const auto& one) {
    return !bytes.empty() && bytes[0] == one.start[0] && bytes.starts_with(one.start);
  });
  return form == kTextStarts.end() ? nullptr : form;
}

bool is_ascii(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return (c & 0x80) == 0; });
}

// The last byte of the header is 00 or 80 for any count below 2^56.
bool has_question_marks(std::string_view bytes) {
  return bytes.size() > hll::kHeaderSize && bytes[hll::kHeaderSize - 1] == '?' && is_ascii(bytes);
}

Decoded valid_value_under(std::string_view bytes, int layers) {
  if (hll::parse(bytes)) {
    return has_question_marks(bytes) ? Decoded() : std::string(bytes);
  }
  if (Decoded stripped = without_newline(bytes)) {
    return stripped;
  }
  if (layers == 0 || bytes.size() > kEnoughOfAValue) {
    return std::nullopt;
  }
  if (const TextStart* form = text_start_of(bytes)) {
    const Decoded inner = form->decode(bytes);
    return inner ? valid_value_under(*inner, layers - 1) : std::nullopt;
  }
  for (const char* character_set : {"LATIN1", "CP1252"}) {
    if (const Decoded inner = transcoded(bytes, "UTF-8", character_set); inner && *inner != bytes) {
      return valid_value_under(*inner, layers - 1);
    }
  }
  return std::nullopt;
}

}  // namespace

// "HYLL" followed by plain text is an ordinary string, not a damaged value.
bool starts_like_a_value(std::string_view start) {
  const std::string_view header = start.substr(0, hll::kHeaderSize);
  return (header.starts_with(hll::kMagic) &&
          std::ranges::any_of(header,
                              [](char c) { return static_cast<std::uint8_t>(c) < '\t'; })) ||
         text_start_of(header) != nullptr;
}

std::optional<std::string> without_newline(std::string_view bytes) {
  for (const std::string_view end : {"\n", "\r\n"}) {
    const std::string_view rest = bytes.substr(0, bytes.size() - end.size());
    if (bytes.ends_with(end) && hll::parse(rest) && !has_question_marks(rest)) {
      return std::string(rest);
    }
  }
  return std::nullopt;
}

std::optional<TextDamage> find_text_damage(std::string_view bytes, bool is_valid) {
  if (has_question_marks(bytes) && text_start_of(bytes) == nullptr) {
    return TextDamage{"bytes above 127 were replaced with \"?\", so the original bytes are lost"};
  }
  if (is_valid) {
    return std::nullopt;
  }
  Decoded original = valid_value_under(bytes, kMostLayers);
  if (const TextStart* form = text_start_of(bytes)) {
    const char* outlook = original ? ", which can be undone" : ", and is not valid after decoding";
    return TextDamage{std::string("the value is encoded as ") + form->name + outlook,
                      std::move(original)};
  }
  if (original) {
    return TextDamage{"the value was read as Latin-1 and written as UTF-8, which can be undone",
                      std::move(original)};
  }
  if (bytes.find("\xef\xbf\xbd") != std::string_view::npos) {
    return TextDamage{"bytes above 127 were replaced with U+FFFD, so the original bytes are lost"};
  }
  return std::nullopt;
}

}  // namespace hllcheck::conformance
