// Internal: numbers of up to eight bytes, whatever the machine's byte order.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace hll::detail {

template <typename Number = std::uint64_t>
Number read_little_endian(std::string_view bytes) {
  Number number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number |= Number{static_cast<std::uint8_t>(bytes[i])} << (8 * i);
  }
  return number;
}

inline void write_little_endian(std::uint64_t number, std::span<char> bytes) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    bytes[i] = static_cast<char>(number >> (8 * i));
  }
}

/// All four bytes in one store, which lets a loop around it be vectorised.
inline void write_little_endian(std::uint32_t number, std::uint8_t* bytes) {
  if constexpr (std::endian::native == std::endian::little) {
    std::memcpy(bytes, &number, sizeof number);
  } else {
    write_little_endian(number, {reinterpret_cast<char*>(bytes), sizeof number});
  }
}

}  // namespace hll::detail
