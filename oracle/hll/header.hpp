// The 16 bytes that start every value.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "hll/error.hpp"

namespace hll {

inline constexpr std::string_view kMagic = "HYLL";
inline constexpr std::size_t kHeaderSize = 16;
inline constexpr std::size_t kDenseSize = 12304;

enum class Encoding : std::uint8_t { dense = 0, sparse = 1 };

/// "dense" or "sparse".
[[nodiscard]] std::string_view name(Encoding encoding);

/// The defaults are the header of a new key.
struct Header {
  Encoding encoding = Encoding::sparse;
  /// Written as zero, never checked, and kept by every command.
  std::array<std::uint8_t, 3> reserved{};
  /// 63 bits. It stays in place when it goes stale.
  std::uint64_t cached_count = 0;
  bool stale = true;

  bool operator==(const Header&) const = default;
};

/// Makes the checks that Redis makes on every key: length, magic, encoding, and a dense length.
[[nodiscard]] Result<Header> read_header(std::string_view value);

/// Overwrites the first 16 bytes of `value`, which grows to that length if need be.
void write_header(const Header& header, std::string& value);

/// What follows the header; empty if there is no whole header.
[[nodiscard]] std::string_view body_of(std::string_view value);

}  // namespace hll
