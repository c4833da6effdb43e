// Reads a value from a file, in whichever form it was saved or pasted.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hllcheck::conformance {

enum class ValueFormat { raw, hex, base64, quoted, json, python, numbers, dump };

inline constexpr std::array kValueFormats{
    ValueFormat::raw,  ValueFormat::hex,    ValueFormat::base64,  ValueFormat::quoted,
    ValueFormat::json, ValueFormat::python, ValueFormat::numbers, ValueFormat::dump};

std::string_view name(ValueFormat format);

struct ValueFile {
  std::string bytes;
  /// It is `dump` for a DUMP payload, in whichever form that was written.
  ValueFormat format = ValueFormat::raw;
  /// A note for each guess that was made about the file's form.
  std::vector<std::string> ambiguities;
};

/// Without a format, it is worked out from the content. With `raw`, every byte is the value's.
/// Throws InputError for text in none of the forms.
ValueFile read_value(std::string_view file, std::optional<ValueFormat> format);

}  // namespace hllcheck::conformance
