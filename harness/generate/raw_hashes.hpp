// Raw hashes that reach chosen registers with chosen ranks, and those of sets too large to add.
#pragma once

#include "harness/generate/law_steps.hpp"

namespace hllcheck::harness {

/// How a library turns a hash into a register and a rank.
struct HashLayout {
  unsigned precision = 0;
  /// Only so many low bits of a hash count.
  unsigned width = 64;
  /// The register's number is in the lowest of those bits, or else in the highest.
  bool index_is_low = true;
  /// The rank is one more than the number of zeros from this bit on.
  unsigned first_rank_bit = 0;
  bool rank_goes_up = true;
  /// It counts ones instead.
  bool counts_ones = false;

  [[nodiscard]] std::uint64_t registers() const { return std::uint64_t{1} << precision; }
  /// The highest rank is one more than this, and means that all of these bits are zero.
  [[nodiscard]] unsigned rank_bits() const;
  /// The bits that decide neither the register nor the rank are random.
  std::uint64_t hash_for(Random& random, std::uint64_t index, unsigned rank) const;
  /// One hash of this rank for each of `count` registers in a row. After the last comes the first.
  Hashes hashes_for(Random& random, std::uint64_t first, std::uint64_t count, unsigned rank) const;
  /// Hashes for any registers, with any ranks up to `highest_rank`.
  Hashes low_hashes(Random& random, std::uint64_t count, unsigned highest_rank) const;

  bool operator==(const HashLayout&) const = default;
};

/// The layouts to try, the usual ones first. Of two that differ only in where the rank starts, the
/// one that starts earlier comes first, because the later one may pass the same experiment.
std::vector<HashLayout> likely_layouts(unsigned precision, unsigned width);

/// The hash with the highest rank in each register, after 2^`level` elements for each register.
Hashes highest_hashes(const HashLayout& layout, Random& random, unsigned level);

/// The hashes of a growing set, without those that raise no register. That leaves about 20 for each
/// register at 10^15 elements. They come in their true order, so a running estimator works too.
class HugeSet {
 public:
  HugeSet(const HashLayout& layout, Random random)
      : layout_(layout), random_(random), ranks_(layout.registers()) {}

  /// Every hash of the next `count` elements, for a sketch that still lists its elements.
  Hashes all_of_next(std::uint64_t count);
  Hashes grow_to(std::uint64_t size);

 private:
  /// A hash for a register, of a rank above `floor`, that comes when the set has this size.
  std::uint64_t draw_above(std::uint64_t index, unsigned floor, double size);

  HashLayout layout_;
  Random random_;
  std::vector<std::uint8_t> ranks_;
  std::uint64_t size_ = 0;
};

}  // namespace hllcheck::harness
