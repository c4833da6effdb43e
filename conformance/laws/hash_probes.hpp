// What experiments show of a library's raw hashes, and the sets that can then be made of them.
#pragma once

#include "conformance/laws/laws.hpp"
#include "harness/generate/raw_hashes.hpp"

namespace hllcheck::conformance {

/// Adds the hashes to the sketch k, and then counts it.
void add_and_count(Case& whole, const Hashes& hashes);

class HashProbes {
 public:
  /// Finds the layout at a precision, or for 0 that of the usual sketches. Nothing if none of the
  /// likely layouts fits. Throws Unsupported if the library takes no raw hashes.
  static std::optional<HashProbes> find(CheckContext& context, unsigned precision);
  /// For the usual sketches. Throws CheckError if no layout fits, and Mismatch if the library uses
  /// only 32 bits of a hash and does not say so.
  static HashProbes require(CheckContext& context);

  [[nodiscard]] const HashLayout& layout() const { return layout_; }
  /// The highest rank that it tells from the one below. Many libraries cap their registers.
  [[nodiscard]] unsigned top_rank() const { return top_rank_; }
  /// A rank that raised no register from the one below, although higher ranks do; 0 if none.
  [[nodiscard]] unsigned lost_rank() const { return lost_rank_; }
  /// About so many elements bring all registers to that rank.
  [[nodiscard]] double capacity() const;
  /// So many hashes make a sketch leave its list for registers.
  [[nodiscard]] std::uint64_t past_the_list() const { return past_the_list_; }

  /// A case that makes the sketch k, at the precision of these probes.
  [[nodiscard]] Case new_case() const;
  /// The same, and then brings every register to this rank.
  [[nodiscard]] Case filled_case(Random& random, unsigned rank) const;

  /// Hashes of every rank, each in a few registers in a row, and at most `most` in all. If that is
  /// too few for all ranks, each `turn` gives the next of them.
  [[nodiscard]] Hashes of_each_rank(Random& random, std::uint64_t most, std::uint64_t turn) const;
  /// A set of 2^`level` elements for each register, or of as many as its registers can count.
  [[nodiscard]] Hashes drawn_set(Random& random, unsigned level) const;

 private:
  HashProbes(const CheckContext& context, unsigned precision, const HashLayout& layout);

  bool has_this_layout(CheckContext& context) const;
  void find_top_rank(CheckContext& context);

  unsigned chosen_precision_;
  HashLayout layout_;
  unsigned top_rank_;
  unsigned lost_rank_ = 0;
  std::uint64_t past_the_list_;
};

}  // namespace hllcheck::conformance
