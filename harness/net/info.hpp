// The fields in the text of INFO.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace hllcheck {

/// Empty if there is none.
std::string info_field(std::string_view info, const std::string& field);
std::optional<std::uint64_t> info_number(std::string_view info, const std::string& field);

}  // namespace hllcheck
