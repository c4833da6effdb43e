// What a server says of itself, in INFO and CONFIG GET.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "harness/system/files.hpp"
#include "harness/system/waiting.hpp"
#include "hll/reply.hpp"

namespace hllcheck::harness {

inline constexpr Duration kQuestionTimeout{5000};
/// A key that hllcheck never writes.
inline constexpr const char* kAbsentKey = "hllcheck:never";

/// Empty if there is none.
std::string info_field(std::string_view info, const std::string& field);
std::optional<std::uint64_t> info_number(std::string_view info, const std::string& field);

/// Such as "valkey 9.1.0"; empty if INFO does not say.
std::string version_in(std::string_view info);

/// Gives the reply to a command, or nothing if there was none.
using Ask = std::function<std::optional<hll::Reply>(const hll::Command&)>;

std::optional<std::string> setting_of(const Ask& ask, const std::string& name);
/// Its hll-sparse-max-bytes, if it tells.
std::optional<std::uint64_t> sparse_limit_of(const Ask& ask);
/// A wrapper may set a folder of its own, and would then seem to have lost the data in `folder`.
bool keeps_data_elsewhere(const Ask& ask, const fs::path& folder);

}  // namespace hllcheck::harness
