#include "hll/registers.hpp"

#include <algorithm>

#include "hll/vectorised.hpp"

namespace hll {

HLL_VECTORISED void merge_into(Registers& into, const Registers& other) {
  for (std::size_t i = 0; i < kRegisterCount; ++i) {
    into[i] = std::max(into[i], other[i]);
  }
}

Histogram histogram(const Registers& registers) {
  // Neighbours are often equal; separate tallies keep them from waiting on one counter.
  constexpr std::size_t kLanes = 4;
  std::array<Histogram, kLanes> lanes{};
  for (std::size_t i = 0; i < kRegisterCount; i += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      ++lanes[lane][registers[i + lane] & kMaxRegister];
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
