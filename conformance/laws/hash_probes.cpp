#include "conformance/laws/hash_probes.hpp"

#include <fmt/format.h>

#include <cmath>

namespace hllcheck::conformance {
namespace {

constexpr unsigned kNarrowHash = 32;
// So many registers are raised at once, so that the count moves by more than any rounding.
constexpr std::uint64_t kRaisedAtOnce = 256;

std::vector<std::int64_t> counts_unless_it_fails(CheckContext& context, const Case& whole) {
  const Trial trial = context.run_unjudged(whole);
  return trial.has_failure() ? std::vector<std::int64_t>()
                             : counts_in(whole, trial.executions[0].transcript.replies);
}

}  // namespace

void add_and_count(Case& whole, const Hashes& hashes) {
  add_hashes(whole, "k", hashes);
  whole.add({"PFCOUNT", "k"});
}

HashProbes::HashProbes(const CheckContext& context, unsigned precision, const HashLayout& layout)
    : chosen_precision_(precision),
      layout_(layout),
      top_rank_(layout.rank_bits()),
      past_the_list_(context.terms().at_precision(layout.precision).largest_small_set() + 1) {}

std::optional<HashProbes> HashProbes::find(CheckContext& context, unsigned precision) {
  if (!context.has(Feature::raw_hashes)) {
    throw_error_for(lack_of(name(Feature::raw_hashes)));
  }
  const unsigned width = context.target().facts().ranges.hash_bits;
  const unsigned bits = precision == 0 ? context.terms().precision : precision;
  std::vector<HashLayout> layouts = likely_layouts(bits, width);
  if (width > kNarrowHash) {
    extend(layouts, likely_layouts(bits, kNarrowHash));
  }
  for (const HashLayout& layout : layouts) {
    if (HashProbes probes(context, precision, layout); probes.has_this_layout(context)) {
      probes.find_top_rank(context);
      return probes;
    }
  }
  return std::nullopt;
}

HashProbes HashProbes::require(CheckContext& context) {
  const std::optional<HashProbes> probes = find(context, 0);
  if (!probes) {
    throw CheckError(
        fmt::format("could not find out which bits of a raw hash select one of the 2^{} registers, "
                    "and which bits determine the rank. Make sure that add_hash uses the hash "
                    "unchanged, without mixing it again",
                    context.terms().precision));
  }
  // Registers of four or five bits stop at 15 or 31, whatever the hash.
  const unsigned top = probes->top_rank_;
  const unsigned reach = probes->layout_.precision + top;
  const unsigned width = context.target().facts().ranges.hash_bits;
  if (probes->layout_.width < width || (width > kNarrowHash + 1 && !std::has_single_bit(top + 1) &&
                                        (reach == kNarrowHash || reach == kNarrowHash + 1))) {
    Case shown;
    Random random(0);
    add_hashes(shown, "k", probes->layout_.hashes_for(random, 0, 1, top + 1));
    fail_under_laws(context, shown, fmt::format("all {} bits of a hash are used", width),
                    "uses only 32 bits, so it cannot count billions of elements. If this is "
                    "intended, add \"hash_bits\":32 to the library's hello message");
  }
  return *probes;
}

double HashProbes::capacity() const {
  return std::ldexp(0.5, static_cast<int>(layout_.precision + top_rank_));
}

Case HashProbes::new_case() const {
  return chosen_precision_ == 0 ? Case{} : Case{{new_sketch("k", chosen_precision_)}};
}

Case HashProbes::filled_case(Random& random, unsigned rank) const {
  Case whole = new_case();
  add_hashes(whole, "k", layout_.low_hashes(random, past_the_list_, std::min(rank, 3U)));
  add_and_count(whole, layout_.hashes_for(random, 0, layout_.registers(), rank));
  return whole;
}

// If the layout is right, every register is 3, so hashes of the ranks up to 3 change nothing, and
// those of rank 4 do. That holds for any estimator. Otherwise the hashes are random to the library,
// and there are enough of them to raise dozens of its registers.
bool HashProbes::has_this_layout(CheckContext& context) const {
  const std::uint64_t registers = layout_.registers();
  Random random = context.random(0);
  Case whole = filled_case(random, 3);
  add_and_count(whole,
                layout_.low_hashes(random, 128 * (past_the_list_ + registers) / registers, 3));
  add_and_count(whole, layout_.hashes_for(random, 0, std::min(registers / 2, kRaisedAtOnce), 4));
  const auto replies = replies_unless_refused(context, whole);
  const std::vector<std::int64_t> counts =
      counts_in(whole, replies.value_or(std::vector<hll::Reply>()));
  return counts.size() == 3 && counts[0] == counts[1] && counts[1] != counts[2];
}

// A rank shows in the count only beside registers that are nearly as high. The search goes up in
// small steps, so that no sketch is saturated: many estimators have no answer for that. It ends
// where 10^15 elements would no longer reach a cap, and where the library fails, which the checks
// then find with their own cases.
void HashProbes::find_top_rank(CheckContext& context) {
  constexpr unsigned kBitsOfLargestCount = 54;
  const std::uint64_t raised = std::min(layout_.registers() / 2, kRaisedAtOnce);
  const unsigned highest = std::min(layout_.rank_bits(), kBitsOfLargestCount - layout_.precision);
  Random random = context.random(0);
  for (unsigned rank = 5; rank < highest; rank += 2) {
    Case whole = filled_case(random, rank - 2);
    for (unsigned next = rank; next <= std::min(rank + 2, highest); ++next) {
      add_and_count(whole, layout_.hashes_for(random, 0, raised, next));
    }
    const std::vector<std::int64_t> counts = counts_unless_it_fails(context, whole);
    if (counts.size() < 3 || counts[1] <= counts[0]) {
      return;
    }
    const auto same = std::adjacent_find(counts.begin(), counts.end());
    if (same == counts.end()) {
      continue;
    }
    // It is a cap only if no higher rank counts either.
    const unsigned last = rank + static_cast<unsigned>(same - counts.begin()) - 1;
    Hashes higher;
    for (unsigned next = last + 1; next <= layout_.rank_bits(); ++next) {
      extend(higher, layout_.hashes_for(random, 0, raised, next));
    }
    add_and_count(whole, higher);
    const std::vector<std::int64_t> more = counts_unless_it_fails(context, whole);
    if (!more.empty() && more.back() == *same) {
      top_rank_ = last;
      return;
    }
    lost_rank_ = lost_rank_ == 0 ? last + 1 : lost_rank_;
  }
}

Hashes HashProbes::of_each_rank(Random& random, std::uint64_t most, std::uint64_t turn) const {
  // Eight registers in a row cover every alignment of a register within its bytes.
  const std::uint64_t ranks = layout_.rank_bits() + 1;
  const std::uint64_t in_a_row = std::clamp<std::uint64_t>(most / ranks, 1, 8);
  const std::uint64_t count = std::min(ranks, most);
  // Every other turn covers the last register and the first.
  const std::uint64_t first = turn % 2 == 0
                                  ? layout_.registers() - random.between(1, count * in_a_row)
                                  : random.below(layout_.registers());
  Hashes hashes;
  for (std::uint64_t at = 0; at < count; ++at) {
    extend(hashes, layout_.hashes_for(random, first + at * in_a_row, in_a_row,
                                      static_cast<unsigned>(1 + (turn * count + at) % ranks)));
  }
  return hashes;
}

Hashes HashProbes::drawn_set(Random& random, unsigned level) const {
  Hashes hashes = layout_.low_hashes(random, past_the_list_, 1);
  extend(hashes, highest_hashes(layout_, random, std::min(level, std::max(top_rank_, 6U) - 5)));
  return hashes;
}

}  // namespace hllcheck::conformance
