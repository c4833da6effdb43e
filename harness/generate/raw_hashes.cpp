#include "harness/generate/raw_hashes.hpp"

#include <cmath>

namespace hllcheck::harness {
namespace {

constexpr std::uint64_t low_bits(unsigned count) {
  return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

// Exponentially distributed, with a mean of 1.
double waiting_time(Random& random) {
  return -std::log(std::ldexp(static_cast<double>(random.bits() >> 12U) + 0.5, -52));
}

}  // namespace

unsigned HashLayout::rank_bits() const {
  return rank_goes_up ? width - (index_is_low ? 0 : precision) - first_rank_bit
                      : first_rank_bit + 1 - (index_is_low ? precision : 0);
}

std::uint64_t HashLayout::hash_for(Random& random, std::uint64_t index, unsigned rank) const {
  const unsigned length = std::min(rank, rank_bits());
  const unsigned lowest = rank_goes_up ? first_rank_bit : first_rank_bit + 1 - length;
  const std::uint64_t run = low_bits(length) << lowest;
  const std::uint64_t end_of_run =
      rank > length ? 0 : std::uint64_t{1} << (rank_goes_up ? lowest + length - 1 : lowest);
  const unsigned shift = index_is_low ? 0 : width - precision;
  const std::uint64_t free = low_bits(width) & ~run & ~(low_bits(precision) << shift);
  return (random.bits() & free) | index << shift | (counts_ones ? run ^ end_of_run : end_of_run);
}

Hashes HashLayout::hashes_for(Random& random, std::uint64_t first, std::uint64_t count,
                              unsigned rank) const {
  Hashes hashes(count);
  for (std::uint64_t& hash : hashes) {
    hash = hash_for(random, first++ % registers(), rank);
  }
  return hashes;
}

Hashes HashLayout::low_hashes(Random& random, std::uint64_t count, unsigned highest_rank) const {
  Hashes hashes(count);
  for (std::uint64_t& hash : hashes) {
    const std::uint64_t index = random.below(registers());
    hash = hash_for(random, index, static_cast<unsigned>(random.between(1, highest_rank)));
  }
  return hashes;
}

std::vector<HashLayout> likely_layouts(unsigned precision, unsigned width) {
  constexpr unsigned kFewestRankBits = 8;
  std::vector<HashLayout> layouts;
  if (width < precision + kFewestRankBits) {
    return layouts;
  }
  for (const bool ones : {false, true}) {
    extend(layouts, {{precision, width, true, precision, true, ones},
                     {precision, width, false, width - precision - 1, false, ones},
                     {precision, width, true, width - 1, false, ones},
                     {precision, width, false, 0, true, ones}});
  }
  // A library whose list is finer than its registers may keep more bits apart for the index.
  for (unsigned kept = precision + 1; kept + kFewestRankBits <= width; ++kept) {
    extend(layouts, {{precision, width, true, kept, true},
                     {precision, width, false, width - kept - 1, false}});
  }
  return layouts;
}

// A register is at most k with the chance exp(-2^(level - k)).
Hashes highest_hashes(const HashLayout& layout, Random& random, unsigned level) {
  Hashes hashes;
  for (std::uint64_t index = 0; index < layout.registers(); ++index) {
    const double rank = std::ceil(level - std::log2(waiting_time(random)));
    if (rank >= 1) {
      hashes.push_back(layout.hash_for(random, index, static_cast<unsigned>(rank)));
    }
  }
  return hashes;
}

// Some libraries keep ranks in a window above their lowest register, and drop or cut one that is
// far above. The lower hashes that follow it still matter to those, so such a rank is not
// remembered.
std::uint64_t HugeSet::draw_above(std::uint64_t index, unsigned floor, double size) {
  constexpr int kFarAbove = 8;
  const unsigned rank = std::min(
      floor + 1 + static_cast<unsigned>(std::countr_zero(random_.bits())), layout_.rank_bits() + 1);
  if (rank <= kFarAbove ||
      std::ldexp(size, kFarAbove - static_cast<int>(rank + layout_.precision)) >= 1) {
    ranks_[index] = std::max(ranks_[index], static_cast<std::uint8_t>(rank));
  }
  return layout_.hash_for(random_, index, rank);
}

Hashes HugeSet::all_of_next(std::uint64_t count) {
  Hashes hashes(count);
  for (std::uint64_t& hash : hashes) {
    hash = draw_above(random_.below(ranks_.size()), 0, static_cast<double>(size_++));
  }
  return hashes;
}

// One element in m 2^k raises a register that holds k.
Hashes HugeSet::grow_to(std::uint64_t size) {
  const auto start = static_cast<double>(std::exchange(size_, size));
  std::vector<std::pair<double, std::uint64_t>> rises;
  for (std::uint64_t index = 0; index < ranks_.size(); ++index) {
    for (double at = start; ranks_[index] <= layout_.rank_bits();) {
      at += std::ldexp(waiting_time(random_), static_cast<int>(layout_.precision + ranks_[index]));
      if (at > static_cast<double>(size)) {
        break;
      }
      rises.emplace_back(at, draw_above(index, ranks_[index], at));
    }
  }
  std::ranges::sort(rises);
  return mapped(rises, [](const auto& rise) { return rise.second; });
}

}  // namespace hllcheck::harness
