#include "hll/hash.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

#include "hll/little_endian.hpp"

namespace hll {
namespace {

constexpr std::uint64_t kSeed = 0xadc83b19;
constexpr std::uint64_t kMultiplier = 0xc6a4a7935bd1e995;
constexpr int kIndexBits = 14;
constexpr std::size_t kWord = 8;

// The shift is over half the width, so this is its own inverse.
constexpr std::uint64_t fold(std::uint64_t word) { return word ^ (word >> 47); }

// Newton's iteration modulo 2^64: each round doubles the number of correct bits.
constexpr std::uint64_t inverse_of_odd(std::uint64_t odd) {
  std::uint64_t inverse = odd;
  while (odd * inverse != 1) {
    inverse *= 2 - odd * inverse;
  }
  return inverse;
}

constexpr std::uint64_t kDivisor = inverse_of_odd(kMultiplier);

constexpr std::uint64_t initial_state(std::size_t length) { return kSeed ^ (length * kMultiplier); }

}  // namespace

std::uint64_t hash(std::string_view element) {
  std::uint64_t state = initial_state(element.size());
  for (; element.size() >= kWord; element.remove_prefix(kWord)) {
    const std::uint64_t word = detail::read_little_endian({element.data(), kWord});
    state = (state ^ (fold(word * kMultiplier) * kMultiplier)) * kMultiplier;
  }
  if (!element.empty()) {
    state = (state ^ detail::read_little_endian(element)) * kMultiplier;
  }
  return fold(fold(state) * kMultiplier);
}

Placement place(std::string_view element, std::uint8_t max_rank) {
  const std::uint64_t bits = hash(element);
  const int rank = std::min<int>(1 + std::countr_zero(bits >> kIndexBits), max_rank);
  return {bits % kRegisterCount, static_cast<std::uint8_t>(rank)};
}

std::string element_with_hash(std::uint64_t wanted) {
  const std::uint64_t state = fold(fold(wanted) * kDivisor);
  const std::uint64_t mixed = (state * kDivisor) ^ initial_state(kWord);
  std::string element(kWord, '\0');
  detail::write_little_endian(fold(mixed * kDivisor) * kDivisor, element);
  return element;
}

std::string element_for(Placement placement, std::uint64_t variant) {
  if (placement.index >= kRegisterCount || placement.rank < 1 || placement.rank > kMaxRank) {
    throw std::out_of_range("an element must have an index of 0 to 16383 and a rank of 1 to 51");
  }
  const std::uint64_t rank_bits = (variant << 1 | 1) << (placement.rank - 1);
  return element_with_hash(rank_bits << kIndexBits | placement.index);
}

}  // namespace hll
