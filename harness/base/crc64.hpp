// The checksum of RDB files and DUMP payloads: CRC-64 with the Jones polynomial, reflected.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hllcheck::harness {

/// To continue a checksum, pass the result for the earlier bytes as `sum`.
std::uint64_t crc64(std::string_view bytes, std::uint64_t sum = 0);

/// Appends the checksum of the bytes, as at the end of a DUMP payload.
std::string with_checksum(std::string bytes);

/// Reads a number from up to eight bytes.
inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    number |= std::uint64_t{static_cast<std::uint8_t>(bytes[i])} << (8 * i);
  }
  return number;
}

}  // namespace hllcheck::harness
