#include "harness/base/crc64.hpp"

#include <array>

namespace hllcheck::harness {
namespace {

// Table n holds what a byte adds to the sum when n more bytes follow it.
constexpr auto kCrcTables = [] {
  constexpr std::uint64_t kReflectedPolynomial = 0x95ac9329ac4bc9b5;
  std::array<std::array<std::uint64_t, 256>, 8> tables{};
  for (std::size_t byte = 0; byte < 256; ++byte) {
    std::uint64_t sum = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) {
        sum = sum >> 1U ^ ((sum & 1U) != 0 ? kReflectedPolynomial : 0);
      }
      table[byte] = sum;
    }
  }
  return tables;
}();

}  // namespace

std::uint64_t crc64(std::string_view bytes, std::uint64_t sum) {
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const std::uint64_t before = sum;
    sum = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < 8; ++i) {
      sum ^= kCrcTables[7 - i][(before >> (8 * i) ^ static_cast<std::uint8_t>(bytes[i])) & 0xffU];
    }
  }
  for (const char byte : bytes) {
    sum = sum >> 8U ^ kCrcTables[0][(sum ^ static_cast<std::uint8_t>(byte)) & 0xffU];
  }
  return sum;
}

std::string with_checksum(std::string bytes) {
  const std::uint64_t sum = crc64(bytes);
  for (unsigned shift = 0; shift < 64; shift += 8) {
    bytes += static_cast<char>(sum >> shift);
  }
  return bytes;
}

}  // namespace hllcheck::harness
