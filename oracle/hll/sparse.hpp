// The sparse body: run-length opcodes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hll/error.hpp"
#include "hll/registers.hpp"

namespace hll::sparse {

inline constexpr std::uint32_t kMaxZeroRun = 64;
inline constexpr std::uint32_t kMaxXzeroRun = 16384;
inline constexpr std::uint32_t kMaxValRun = 4;
inline constexpr std::uint8_t kMaxValue = 32;

enum class Kind : std::uint8_t { zero, xzero, val };

/// "ZERO", "XZERO" or "VAL".
[[nodiscard]] std::string_view name(Kind kind);

struct Opcode {
  Kind kind = Kind::zero;
  /// What each register of the run holds: 0 unless this is a VAL.
  std::uint8_t value = 0;
  std::uint32_t run = 1;

  /// The bytes that it takes.
  [[nodiscard]] std::size_t size() const { return kind == Kind::xzero ? 2 : 1; }
  bool operator==(const Opcode&) const = default;
};

/// The shortest opcode for `run` registers that hold `value`.
[[nodiscard]] constexpr Opcode opcode_for(std::uint8_t value, std::uint32_t run) {
  if (value != 0) {
    return {Kind::val, value, run};
  }
  return {run <= kMaxZeroRun ? Kind::zero : Kind::xzero, 0, run};
}

/// The opcode at `offset`, which must be inside the body. An XZERO that is cut off reads as if 00
/// followed, as it does in Redis.
[[nodiscard]] inline Opcode opcode_at(std::string_view body, std::size_t offset) {
  const auto first = static_cast<std::uint8_t>(body[offset]);
  if ((first & 0x80U) != 0) {
    return {Kind::val, static_cast<std::uint8_t>(((first >> 2U) & 0x1fU) + 1), (first & 3U) + 1};
  }
  if ((first & 0x40U) == 0) {
    return {Kind::zero, 0, first + 1U};
  }
  const auto low = static_cast<std::uint8_t>(offset + 1 < body.size() ? body[offset + 1] : 0);
  return {Kind::xzero, 0, ((first & 0x3fU) << 8U | low) + 1};
}

/// Throws std::out_of_range for a run or value that its kind of opcode cannot hold.
void append(std::string& body, Opcode opcode);

/// Every opcode of any body, valid or not.
[[nodiscard]] std::vector<Opcode> opcodes(std::string_view body);

/// These opcodes as they are, whatever their runs total.
[[nodiscard]] std::string spell(std::span<const Opcode> opcodes);

/// The first damage in a body. Its offset counts from the start of the value, header included.
[[nodiscard]] std::optional<Error> check(std::string_view body);

/// The registers of a body that passes check().
[[nodiscard]] Result<Registers> decode(std::string_view body);

/// The shortest list of opcodes, or nothing if a register is above kMaxValue.
[[nodiscard]] std::optional<std::string> encode(const Registers& registers);

/// The text of PFDEBUG DECODE, such as "Z:12711 v:2,1 Z:3672".
[[nodiscard]] std::string to_text(std::string_view body);

}  // namespace hll::sparse
