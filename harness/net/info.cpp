#include "harness/net/info.hpp"

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

std::uint64_t figure_in(std::string_view figures, const std::string& name) {
  const std::string text = "," + std::string(figures);
  const std::size_t at = text.find("," + name + "=");
  return at == std::string::npos ? 0 : std::strtoull(&text[at + name.size() + 2], nullptr, 10);
}

std::optional<std::uint64_t> leading_number(std::string_view text) {
  return parse_decimal<std::uint64_t>(text.substr(0, text.find_first_not_of("0123456789")));
}

}  // namespace

std::string info_field(std::string_view info, const std::string& field) {
  const std::string start = field + ":";
  for (const std::string_view line : lines_of(info)) {
    if (line.starts_with(start)) {
      return std::string(line.substr(start.size()));
    }
  }
  return "";
}

std::optional<std::uint64_t> info_number(std::string_view info, const std::string& field) {
  return leading_number(info_field(info, field));
}

std::uint64_t info_figure(std::string_view info, const std::string& field,
                          const std::string& name) {
  return figure_in(info_field(info, field), name);
}

std::map<std::uint32_t, DatabaseSize> keyspace_in(std::string_view info) {
  std::map<std::uint32_t, DatabaseSize> sizes;
  for (const std::string_view line : lines_of(info)) {
    if (const auto number =
            line.starts_with("db") ? leading_number(line.substr(2)) : std::nullopt) {
      const std::string_view figures = line.substr(line.find(':') + 1);
      sizes[static_cast<std::uint32_t>(*number)] = {figure_in(figures, "keys"),
                                                    figure_in(figures, "expires")};
    }
  }
  return sizes;
}

const hll::Reply* find_field(const hll::Reply& pairs, std::string_view field) {
  for (std::size_t i = 0; i + 1 < pairs.elements.size(); i += 2) {
    if (pairs.elements[i].text == field) {
      return &pairs.elements[i + 1];
    }
  }
  return nullptr;
}

std::string field_in(const hll::Reply& pairs, std::string_view field) {
  const hll::Reply* value = find_field(pairs, field);
  return value != nullptr ? printable(abridged(value->text, 255)) : "";
}

std::string version_in(std::string_view info) {
  // Redis comes last, because the others also report a redis_version for compatibility.
  for (const char* product : {"kvrocks", "dragonfly", "garnet", "pika", "valkey", "redis"}) {
    if (const std::string version = info_field(info, product + std::string("_version"));
        !version.empty()) {
      return product + (" " + printable(abridged(version, 40)));
    }
  }
  return "";
}

std::optional<std::string> setting_of(const Ask& ask, const std::string& name) {
  const std::optional<hll::Reply> pair = ask({"CONFIG", "GET", name});
  return pair && pair->elements.size() == 2 ? std::optional(pair->elements[1].text) : std::nullopt;
}

std::optional<std::uint64_t> sparse_limit_of(const Ask& ask) {
  return leading_number(setting_of(ask, "hll-sparse-max-bytes").value_or(""));
}

bool keeps_data_elsewhere(const Ask& ask, const fs::path& folder) {
  const std::optional<std::string> own = setting_of(ask, "dir");
  std::error_code ignored;
  return own && !fs::equivalent(*own, folder, ignored);
}

}  // namespace hllcheck::harness
