// Reads a value from a file, in whichever form it was saved. It needs only the harness's core.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace hllcheck {

enum class ValueFormat { raw, hex, base64, quoted };

inline constexpr std::array kValueFormats{ValueFormat::raw, ValueFormat::hex, ValueFormat::base64,
                                          ValueFormat::quoted};

std::string_view name(ValueFormat format);

struct ValueFile {
  std::string bytes;
  ValueFormat format = ValueFormat::raw;
  /// Each choice that was made between two readings of the file.
  std::vector<std::string> ambiguities;
};

/// Without a format, it is worked out from the content. With `raw`, every byte is the value's.
/// Throws InputError.
ValueFile read_value(std::string_view file, std::optional<ValueFormat> format);

}  // namespace hllcheck
