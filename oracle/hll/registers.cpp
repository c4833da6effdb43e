#include "hll/registers.hpp"

#include <algorithm>
#include <span>

#include "hll/vectorised.hpp"

namespace hll {
namespace {

constexpr std::uint32_t kBlock = 128;

bool is_uniform(std::span<const std::uint8_t, kBlock> block) {
  std::uint8_t unlike = 0;
  for (const std::uint8_t value : block) {
    unlike |= static_cast<std::uint8_t>(value ^ block[0]);
  }
  return unlike == 0;
}

}  // namespace

HLL_VECTORISED void merge_into(Registers& into, const Registers& other) {
  for (std::size_t i = 0; i < kRegisterCount; ++i) {
    into[i] = std::max(into[i], other[i]);
  }
}

Histogram histogram(const Registers& registers) {
  // Neighbours are often equal; separate tallies keep them from waiting on one counter.
  constexpr std::size_t kLanes = 4;
  std::array<Histogram, kLanes> lanes{};
  for (std::size_t start = 0; start < kRegisterCount; start += kBlock) {
    const std::span<const std::uint8_t, kBlock> block(&registers[start], kBlock);
    if (is_uniform(block)) {
      lanes[0][block[0] & kMaxRegister] += kBlock;
      continue;
    }
    for (std::size_t i = 0; i < kBlock; i += kLanes) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        ++lanes[lane][block[i + lane] & kMaxRegister];
      }
    }
  }
  Histogram total{};
  for (const Histogram& lane : lanes) {
    for (std::size_t value = 0; value < total.size(); ++value) {
      total[value] += lane[value];
    }
  }
  return total;
}

std::uint8_t highest(const Registers& registers) {
  std::uint8_t top = 0;
  for (const std::uint8_t value : registers) {
    top = std::max(top, value);
  }
  return top;
}

}  // namespace hll
