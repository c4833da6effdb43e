// Helpers for tests that spell values in hex.
#pragma once

#include <string>
#include <string_view>

#include "hll/hll.hpp"

namespace hll::testing {

inline std::string unhex(std::string_view digits) {
  std::string bytes;
  for (std::size_t i = 0; i + 1 < digits.size(); i += 2) {
    bytes += static_cast<char>(std::stoi(std::string(digits.substr(i, 2)), nullptr, 16));
  }
  return bytes;
}

/// A sparse value with a stale count and this body.
inline std::string sparse_value(std::string_view body_digits) {
  return unhex("48594c4c010000000000000000000080") + unhex(body_digits);
}

inline std::string repeated(std::string_view bytes, std::size_t times) {
  std::string all;
  for (std::size_t i = 0; i < times; ++i) {
    all += bytes;
  }
  return all;
}

inline std::string dense_value(const Registers& registers) {
  return serialize({{Encoding::dense}, registers});
}

inline Registers all_at(std::uint8_t rank) {
  Registers registers;
  registers.fill(rank);
  return registers;
}

}  // namespace hll::testing
