// A command and its reply, as RESP2 has them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hll {

/// A command's name, then its arguments.
using Command = std::vector<std::string>;

struct Reply {
  enum class Type : std::uint8_t { nil, integer, status, error, bulk, array };

  Type type = Type::nil;
  std::int64_t number = 0;
  /// Of a status, an error or a bulk string.
  std::string text;
  std::vector<Reply> elements;

  static Reply integer(std::int64_t number) { return {Type::integer, number, {}, {}}; }
  static Reply status(std::string_view text) { return {Type::status, 0, std::string(text), {}}; }
  static Reply error(std::string_view text) { return {Type::error, 0, std::string(text), {}}; }
  static Reply bulk(std::string text) { return {Type::bulk, 0, std::move(text), {}}; }
  static Reply array(std::vector<Reply> items) { return {Type::array, 0, {}, std::move(items)}; }
  static Reply ok() { return status("OK"); }

  [[nodiscard]] bool is_error() const { return type == Type::error; }
  /// An error's first word, such as WRONGTYPE.
  [[nodiscard]] std::string_view error_code() const {
    return std::string_view(text).substr(0, text.find(' '));
  }
  bool operator==(const Reply&) const = default;
};

inline constexpr std::string_view kWrongTypeError =
    "WRONGTYPE Operation against a key holding the wrong kind of value";
inline constexpr std::string_view kNotHllError =
    "WRONGTYPE Key is not a valid HyperLogLog string value.";
inline constexpr std::string_view kCorruptError = "INVALIDOBJ Corrupted HLL object detected";
inline constexpr std::string_view kNoSuchKeyError = "ERR The specified key does not exist";
inline constexpr std::string_view kNotSparseError = "ERR HLL encoding is not sparse";

/// Compares ASCII letters without case, as Redis compares the names of commands.
[[nodiscard]] constexpr bool same_word(std::string_view first, std::string_view second) {
  const auto upper = [](char c) { return c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c; };
  if (first.size() != second.size()) {
    return false;
  }
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (upper(first[i]) != upper(second[i])) {
      return false;
    }
  }
  return true;
}

}  // namespace hll
