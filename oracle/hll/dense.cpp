#include "hll/dense.hpp"

#include <stdexcept>

#include "hll/little_endian.hpp"
#include "hll/vectorised.hpp"

namespace hll::dense {
namespace {

// Four registers fill three bytes exactly, so no group straddles another.
constexpr std::size_t kGroupRegisters = 4;
constexpr std::size_t kGroupBytes = 3;
constexpr std::size_t kGroups = kRegisterCount / kGroupRegisters;
constexpr std::size_t kBits = 6;

void require_whole_body(std::size_t size) {
  if (size != kBodySize) {
    throw std::length_error("a dense body must be 12288 bytes long");
  }
}

}  // namespace

HLL_VECTORISED Registers decode(std::string_view body) {
  require_whole_body(body.size());
  Registers registers;
  for (std::size_t group = 0; group < kGroups; ++group) {
    const auto bits =
        detail::read_little_endian<std::uint32_t>({&body[group * kGroupBytes], kGroupBytes});
    std::uint32_t a_byte_each = 0;
    for (std::size_t i = 0; i < kGroupRegisters; ++i) {
      a_byte_each |= ((bits >> (kBits * i)) & kMaxRegister) << (8 * i);
    }
    detail::write_little_endian(a_byte_each, &registers[group * kGroupRegisters]);
  }
  return registers;
}

HLL_VECTORISED std::string encode(const Registers& registers) {
  std::string body(kBodySize, '\0');
  const std::span<char> bytes(body);
  for (std::size_t group = 0; group < kGroups; ++group) {
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < kGroupRegisters; ++i) {
      const std::uint32_t value = registers[group * kGroupRegisters + i] & kMaxRegister;
      bits |= value << (kBits * i);
    }
    detail::write_little_endian(bits, bytes.subspan(group * kGroupBytes, kGroupBytes));
  }
  return body;
}

bool raise(std::span<char> body, Placement placement) {
  require_whole_body(body.size());
  if (placement.index >= kRegisterCount || placement.rank > kMaxRegister) {
    throw std::out_of_range("the register index or the rank is out of range");
  }
  const auto group = body.subspan(placement.index / kGroupRegisters * kGroupBytes, kGroupBytes);
  const std::size_t shift = placement.index % kGroupRegisters * kBits;
  const std::uint64_t bits = detail::read_little_endian({group.data(), kGroupBytes});
  const std::uint64_t old_rank = (bits >> shift) & kMaxRegister;
  if (placement.rank <= old_rank) {
    return false;
  }
  detail::write_little_endian(bits + ((placement.rank - old_rank) << shift), group);
  return true;
}

}  // namespace hll::dense
