#include "harness/net/info.hpp"

#include <charconv>

#include "harness/base/text.hpp"

namespace hllcheck::harness {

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

std::string version_in(std::string_view info) {
  // Others give a redis_version too, for their clients.
  for (const char* product : {"kvrocks", "dragonfly", "garnet", "pika", "valkey", "redis"}) {
    if (const std::string version = info_field(info, product + std::string("_version"));
        !version.empty()) {
      return product + (" " + version);
    }
  }
  return "";
}

std::optional<std::string> setting_of(const Ask& ask, const std::string& name) {
  const std::optional<hll::Reply> pair = ask({"CONFIG", "GET", name});
  return pair && pair->elements.size() == 2 ? std::optional(pair->elements[1].text) : std::nullopt;
}

std::optional<std::uint64_t> sparse_limit_of(const Ask& ask) {
  const std::optional<std::string> text = setting_of(ask, "hll-sparse-max-bytes");
  std::uint64_t limit = 0;
  if (!text ||
      std::from_chars(text->data(), text->data() + text->size(), limit).ec != std::errc{}) {
    return std::nullopt;
  }
  return limit;
}

bool keeps_data_elsewhere(const Ask& ask, const fs::path& folder) {
  const std::optional<std::string> own = setting_of(ask, "dir");
  std::error_code ignored;
  return own && !fs::equivalent(*own, folder, ignored);
}

}  // namespace hllcheck::harness
