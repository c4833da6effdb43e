#include "harness/net/info.hpp"

#include <charconv>

#include "harness/base/text.hpp"

namespace hllcheck {

std::string info_field(std::string_view info, const std::string& field) {
  for (const std::string_view line : lines_of(info)) {
    if (line.starts_with(field + ":")) {
      return printable(abridged(line.substr(field.size() + 1), 40));
    }
  }
  return "";
}

std::optional<std::uint64_t> info_number(std::string_view info, const std::string& field) {
  const std::string text = info_field(info, field);
  std::uint64_t number = 0;
  const bool is_number =
      std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc{};
  return is_number ? std::optional(number) : std::nullopt;
}

}  // namespace hllcheck
