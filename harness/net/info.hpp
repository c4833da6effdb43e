// What a server reports about itself in INFO and CONFIG GET.
#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <map>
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

/// Nothing unless all of the text is a number in the range of the type.
template <typename Number>
std::optional<Number> parse_decimal(std::string_view text) {
  const char* end = text.data() + text.size();
  Number number = 0;
  const bool is_number =
      std::from_chars(text.data(), end, number) == std::from_chars_result{end, {}};
  return is_number ? std::optional(number) : std::nullopt;
}

/// The whole value of a field of INFO. Empty if there is no such field.
std::string info_field(std::string_view info, const std::string& field);
std::optional<std::uint64_t> info_number(std::string_view info, const std::string& field);

/// One figure of a field such as "cmdstat_get:calls=5,usec=9"; 0 if it is not there.
std::uint64_t info_figure(std::string_view info, const std::string& field, const std::string& name);

struct DatabaseSize {
  std::uint64_t keys = 0;
  std::uint64_t expires = 0;
};

/// The Keyspace section, by the number of the database.
std::map<std::uint32_t, DatabaseSize> keyspace_in(std::string_view info);

/// Such as "valkey 9.1.0"; empty if INFO does not say.
std::string version_in(std::string_view info);

/// A value in a reply of alternating fields and values; null if it is missing.
const hll::Reply* find_field(const hll::Reply& pairs, std::string_view field);
/// Its text, shortened and safe to show; empty if it is missing.
std::string field_in(const hll::Reply& pairs, std::string_view field);

/// Returns the reply to a command, or nothing if there was none.
using Ask = std::function<std::optional<hll::Reply>(const hll::Command&)>;

std::optional<std::string> setting_of(const Ask& ask, const std::string& name);
/// The server's hll-sparse-max-bytes, if it reports that.
std::optional<std::uint64_t> sparse_limit_of(const Ask& ask);
/// Whether the server's data folder differs from `folder`. A wrapper script may set its own folder,
/// and the server would then seem to have lost the data.
bool keeps_data_elsewhere(const Ask& ask, const fs::path& folder);

}  // namespace hllcheck::harness
