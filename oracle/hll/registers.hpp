// The registers of a HyperLogLog, apart from any encoding.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace hll {

inline constexpr std::size_t kRegisterCount = 16384;
/// The highest rank that an element can have.
inline constexpr std::uint8_t kMaxRank = 51;
/// The highest number that a six-bit register can hold. Above kMaxRank it is forged.
inline constexpr std::uint8_t kMaxRegister = 63;

using Registers = std::array<std::uint8_t, kRegisterCount>;
/// How many registers hold each number.
using Histogram = std::array<std::uint32_t, kMaxRegister + 1>;

/// A register and a rank for it.
struct Placement {
  std::size_t index = 0;
  std::uint8_t rank = 1;

  bool operator==(const Placement&) const = default;
};

/// The union: each register of `into` keeps the higher of the two.
void merge_into(Registers& into, const Registers& other);

/// Only the low six bits of each register count, as in a dense value.
[[nodiscard]] Histogram histogram(const Registers& registers);

[[nodiscard]] std::uint8_t highest(const Registers& registers);

}  // namespace hll
