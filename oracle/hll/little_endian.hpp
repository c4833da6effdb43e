// Internal: numbers of up to eight bytes, whatever the machine's byte order.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace hll::detail {

inline std::uint64_t read_little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number |= std::uint64_t{static_cast<std::uint8_t>(bytes[i])} << (8 * i);
  }
  return number;
}

inline void write_little_endian(std::uint64_t number, std::span<char> bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(number >> (8 * i));
  }
}

}  // namespace hll::detail
