// The checks that need raw hashes: ranks and counts that no set of real elements reaches in time.
#include <fmt/format.h>

#include "conformance/laws/accuracy.hpp"
#include "conformance/laws/hash_probes.hpp"
#include "conformance/laws/law_tester.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr std::uint64_t kLargestCount = 1'000'000'000'000'000;

std::string ranks_text(const HashProbes& probes) {
  const unsigned bits = probes.layout().rank_bits();
  return fmt::format("ranks 1 to {}{}", bits + 1,
                     probes.top_rank() < bits
                         ? fmt::format(", although the library's registers hold at most rank {}",
                                       probes.top_rank())
                         : "");
}

// Some libraries pass over a hash whose rank bits are all zero, so that rank is left out.
void check_lone_hashes(CheckContext& context, const HashProbes& probes, Random& random) {
  const HashLayout& layout = probes.layout();
  for (unsigned rank = 1; rank <= layout.rank_bits(); ++rank) {
    for (const std::uint64_t index :
         {std::uint64_t{0}, random.below(layout.registers()), layout.registers() - 1}) {
      Case alone;
      add_and_count(alone, layout.hashes_for(random, index, 1, rank));
      if (const std::int64_t count = observe_under_laws(context, alone).back().number; count != 1) {
        fail_under_laws(
            context, alone,
            fmt::format("a count of 1, for one hash of rank {} in register {}", rank, index),
            fmt::format("a count of {}", count));
      }
    }
  }
}

// Whatever the estimator, a register that rises from 5 adds from a few to about 90 to the count. A
// rank that wraps around, or spills into the next register, does not.
void check_rises(CheckContext& context, const HashProbes& probes, Random& random) {
  constexpr unsigned kFloor = 5;
  constexpr std::int64_t kMostForARegister = 256;
  const HashLayout& layout = probes.layout();
  const std::uint64_t group = std::max<std::uint64_t>(layout.registers() / 256, 1);
  for (unsigned rank = kFloor + 1; rank <= layout.rank_bits();) {
    Case whole = probes.filled_case(random, kFloor);
    const std::size_t first_count = whole.steps.size() - 1;
    const unsigned first_rank = rank;
    for (std::uint64_t raised = 0; rank <= layout.rank_bits() && 2 * raised < layout.registers();
         raised += group) {
      add_and_count(whole, layout.hashes_for(random, raised, group, rank++));
    }
    const std::vector<hll::Reply> replies = observe_under_laws(context, whole);
    for (std::size_t at = first_count + 2; at < replies.size(); at += 2) {
      const std::int64_t before = replies[at - 2].number;
      const std::int64_t after = replies[at].number;
      if (after <= before ||
          after > before + kMostForARegister * static_cast<std::int64_t>(group)) {
        whole.steps.resize(at + 1);
        fail_under_laws(context, whole,
                        fmt::format("a count slightly above {}, because {} rose from rank {} to {}",
                                    before, counted(group, "register"), kFloor,
                                    first_rank + (at - first_count) / 2 - 1),
                        fmt::format("a count of {}", after));
      }
    }
  }
}

void check_lost_rank(CheckContext& context, const HashProbes& probes, Random& random) {
  const unsigned rank = probes.lost_rank();
  if (rank == 0) {
    return;
  }
  Case whole = probes.filled_case(random, rank - 3);
  for (const unsigned next : {rank - 1, rank}) {
    add_and_count(whole,
                  probes.layout().hashes_for(random, 0, probes.layout().registers() / 2, next));
  }
  const std::vector<std::int64_t> counts = counts_in(whole, observe_under_laws(context, whole));
  if (const std::int64_t count = counts.back(); count == counts.at(counts.size() - 2)) {
    fail_under_laws(
        context, whole,
        fmt::format("a higher count, because half of the registers rose from rank {} to {}",
                    rank - 1, rank),
        fmt::format("an unchanged count of {}, although higher ranks do raise the count", count));
  }
}

// A correction for 32-bit hashes starts at 143 million, and 32-bit counts end at 2 and 4 billion.
void check_huge_sets(CheckContext& context, const HashProbes& probes, unsigned precision,
                     std::uint64_t hashes) {
  const auto largest = static_cast<std::uint64_t>(
      std::min(static_cast<double>(kLargestCount), probes.capacity() / 4));
  const std::uint64_t least = 8 * std::max(probes.layout().registers(), probes.past_the_list());
  if (largest < least) {
    return;
  }
  TrueSizes sizes{largest, 300'000'000, 600'000'000, 3'000'000'000, 6'000'000'000};
  for (std::uint64_t size = 1'000'000; size < largest; size *= 10) {
    sizes.insert(size);
  }
  std::erase_if(sizes, [&](std::uint64_t size) { return size < least || size > largest; });
  const auto make = [&](std::uint64_t number) {
    HugeSet set(probes.layout(), context.random(number));
    CountedCase growing{probes.new_case()};
    add_hashes(growing.whole, "k", set.all_of_next(probes.past_the_list()));
    for (const std::uint64_t size : sizes) {
      add_hashes(growing.whole, "k", set.grow_to(size));
      growing.count({"PFCOUNT", "k"}, size, counted(size, "element"));
      if (precision == 0) {
        count_merged_and_loaded(context, growing, "k");
      }
    }
    return growing;
  };
  require_accuracy(context, {make, hashes, precision, probes.capacity()});
}

}  // namespace

// A rank that is off by one shows in the count only beside registers that are about half as high,
// so each sample of ranks is merged with sets of several sizes.
void check_laws_of_high_ranks(CheckContext& context) {
  const HashProbes probes = HashProbes::require(context);
  const HashLayout& layout = probes.layout();
  LawTester tester(context, Setting::high_ranks);
  Random random = context.random(1);
  constexpr auto kLevels = std::to_array<unsigned>({3, 9, 17, 25, 30, 36});
  for (std::uint64_t turn = 0; turn < 3 * kLevels.size() * effort_of(context); ++turn) {
    const unsigned level = std::min(kLevels.at(turn / 3 % kLevels.size()), 50 - layout.precision);
    LawRound round = draw_round(random, case_of_all_laws, {});
    round.hashes = {probes.of_each_rank(random, layout.registers() / 4, turn),
                    probes.drawn_set(random, level),
                    turn % 3 == 0 ? probes.drawn_set(random, level - 2) : Hashes()};
    std::swap((*round.hashes)[0], round.hashes->at(turn % 3));
    tester.run(round);
  }
  // Hashes of high ranks in one register also share the longer index of a list.
  for (unsigned rank = 1; rank <= layout.rank_bits(); ++rank) {
    const std::uint64_t index = random.below(layout.registers());
    const auto in_it = [&](unsigned its_rank) {
      return layout.hashes_for(random, index, 1, its_rank);
    };
    LawRound round = draw_round(random, case_of_all_laws, {});
    round.hashes = {in_it(rank), in_it(rank + 1), layout.low_hashes(random, 1, 3)};
    extend(round.hashes->at(random.below(3)),
           in_it(static_cast<unsigned>(random.between(1, layout.rank_bits()))));
    tester.run(round);
  }
  tester.conclude(", with " + ranks_text(probes));
}

void check_each_rank(CheckContext& context) {
  const HashProbes probes = HashProbes::require(context);
  Random random = context.random(1);
  check_lone_hashes(context, probes, random);
  check_rises(context, probes, random);
  check_lost_rank(context, probes, random);
  context.record().remark = ranks_text(probes);
}

void check_huge_counts(CheckContext& context) {
  const HashProbes usual = HashProbes::require(context);
  check_huge_sets(context, usual, 0, 1'200'000);
  if (context.record().comparisons == 0) {
    throw Unsupported(fmt::format(
        "the library's registers hold at most rank {}, which is too low for very large counts",
        usual.top_rank()));
  }
  context.record().has_reached_capacity = context.record().largest_count < kLargestCount;
  if (!context.has(Feature::precisions)) {
    return;
  }
  // The square of the number of registers overflows 32 bits from precision 16 on.
  const std::vector<unsigned> offered = offered_precisions(context);
  const auto high = std::ranges::lower_bound(offered, 16U);
  for (const unsigned precision : std::set{offered.front(), *std::min(high, offered.end() - 1)}) {
    if (const std::optional<HashProbes> probes = precision == usual.layout().precision
                                                     ? std::nullopt
                                                     : HashProbes::find(context, precision)) {
      check_huge_sets(context, *probes, precision, 200'000);
    }
  }
}

}  // namespace hllcheck::conformance
