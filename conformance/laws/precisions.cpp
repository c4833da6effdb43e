// The laws and accuracy at other precisions than the usual one, and in merges of two.
#include <fmt/format.h>

#include "conformance/laws/accuracy.hpp"
#include "conformance/laws/hash_probes.hpp"
#include "conformance/laws/law_tester.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// Above this, filling the registers takes so many elements that only the greatest precision gets
// large sets.
constexpr unsigned kHighestCheapPrecision = 16;
// The published tables of corrections end at precision 18.
constexpr unsigned kPastTheTables = 19;
// The ways to give four sketches one of two precisions, so that not all have the same.
constexpr std::uint64_t kChoices = 14;

struct PrecisionPair {
  unsigned low = 0;
  unsigned high = 0;

  auto operator<=>(const PrecisionPair&) const = default;
};

constexpr std::uint64_t registers_at(unsigned precision) { return std::uint64_t{1} << precision; }

std::string range_text(std::span<const unsigned> offered) {
  return offered.back() - offered.front() + 1 == offered.size() && offered.size() > 2
             ? fmt::format("precisions {} to {}", offered.front(), offered.back())
             : (offered.size() == 1 ? "precision " : "precisions ") +
                   listed_with(mapped(offered, [](unsigned one) { return std::to_string(one); }),
                               " and ");
}

// The first is the cheapest on which folding moves more than one bit. Then come neighbours, the
// usual precision with others, and the widest gap.
std::vector<PrecisionPair> pairs_to_mix(CheckContext& context) {
  const std::vector<unsigned> offered = offered_precisions(context);
  if (offered.size() < 2) {
    throw Unsupported("the library supports only one precision");
  }
  const auto nearest = [&](unsigned wanted) {
    const auto found = std::ranges::lower_bound(offered, wanted);
    return found == offered.end() ? offered.back() : *found;
  };
  const unsigned cheap = std::min(nearest(8), offered[offered.size() - 2]);
  const unsigned usual = nearest(context.terms().precision);
  std::vector<PrecisionPair> pairs;
  for (const auto& [one, other] : {std::pair{cheap, nearest(cheap + 2)},
                                   {offered[0], offered[1]},
                                   {nearest(usual - 1), usual},
                                   {usual, nearest(usual + 2)},
                                   {offered[0], usual},
                                   {offered[0], offered.back()}}) {
    if (one != other) {
      add_once(pairs, {std::min(one, other), std::max(one, other)});
    }
  }
  return pairs;
}

// A size at which a sketch of this precision keeps registers, as far as the budget goes.
std::uint64_t filling_size(const CheckContext& context, unsigned precision) {
  const std::uint64_t of_list = context.terms().at_precision(precision).exact_up_to;
  return std::min(std::max(2 * registers_at(precision), 2 * of_list), registers_at(17));
}

// Each of the first four bits of `which` gives one sketch the higher precision.
std::function<Case(const LawInput&)> mixing(PrecisionPair pair, std::uint64_t which) {
  return [pair, which](const LawInput& input) {
    std::map<std::string, unsigned> chosen;
    for (const unsigned place : {0U, 1U, 2U, 3U}) {
      chosen[{static_cast<char>('a' + place)}] = (which >> place & 1U) != 0 ? pair.high : pair.low;
    }
    return with_precisions(case_of_all_laws(input), pair.low, chosen);
  };
}

// Two sets that overlap by half of the smaller one, merged into the first.
CountedCase merge_of_two(const std::string& prefix, std::array<unsigned, 2> precisions,
                         std::array<std::uint64_t, 2> sizes) {
  const std::uint64_t all = sizes[0] + sizes[1] - std::min(sizes[0], sizes[1]) / 2;
  CountedCase merged{{{new_sketch("a", precisions[0]), new_sketch("b", precisions[1])}}};
  add_range(merged.whole, "a", {prefix, 1, sizes[0]});
  add_range(merged.whole, "b", {prefix, 1 + all - sizes[1], sizes[1]});
  merged.whole.add({"PFMERGE", "a", "b"});
  merged.count({"PFCOUNT", "a"}, all,
               fmt::format("{}, merged from precision {} into {}", counted(all, "element"),
                           precisions[1], precisions[0]));
  return merged;
}

// Calls `visit` for each merge of the pair that the library accepts: in each direction, and with
// sketches that are nearly empty or full. Throws Unsupported if it accepts none.
void for_each_accepted_merge(
    CheckContext& context, std::span<const PrecisionPair> pairs,
    const std::function<void(std::array<unsigned, 2>, std::array<std::uint64_t, 2>)>& visit) {
  bool accepts = false;
  for (const auto& [low, high] : pairs) {
    const std::uint64_t few = std::max<std::uint64_t>(registers_at(low) / 32, 3);
    const std::uint64_t many = filling_size(context, high);
    for (const std::array<unsigned, 2> precisions : {std::array{low, high}, {high, low}}) {
      for (const std::array<std::uint64_t, 2> sizes :
           {std::array{few, few}, {few, many}, {many, few}, {many, many}}) {
        if (replies_unless_refused(context, merge_of_two("e", precisions, sizes).whole)) {
          accepts = true;
          visit(precisions, sizes);
        }
      }
    }
  }
  if (!accepts) {
    throw Unsupported("the library does not merge sketches of different precisions");
  }
}

// Folding moves bits of the index into the rank, which may then pass what a register holds.
void mix_high_ranks(CheckContext& context, LawTester& tester, PrecisionPair pair) {
  const std::optional<HashProbes> probes = HashProbes::find(context, pair.high);
  Random random = context.random(1);
  for (std::uint64_t which = 1; probes && which <= kChoices; ++which) {
    LawRound round = draw_round(random, mixing(pair, which), {});
    round.hashes = {probes->of_each_rank(random, registers_at(pair.low) / 4, which),
                    probes->drawn_set(random, 3), probes->drawn_set(random, 9)};
    std::swap((*round.hashes)[0], round.hashes->at(which % 3));
    tester.run(round);
  }
}

}  // namespace

std::vector<unsigned> offered_precisions(CheckContext& context) {
  if (!context.has(Feature::precisions)) {
    throw_error_for(lack_of(name(Feature::precisions)));
  }
  const auto& stated = context.target().facts().ranges.precisions;
  std::vector<unsigned> offered;
  for (unsigned precision = kLeastPrecisionTried; precision <= kGreatestPrecisionTried;
       ++precision) {
    const Case making{{new_sketch("k", precision)}};
    if (context.admits(making) && replies_unless_refused(context, making)) {
      offered.push_back(precision);
    } else if (stated && (precision == stated->first || precision == stated->second)) {
      fail_under_laws(
          context, making,
          fmt::format(
              "a new sketch, because the library's hello message lists the precisions {} to {}",
              stated->first, stated->second),
          "returns an error");
    }
  }
  if (offered.empty()) {
    throw Unsupported("the library cannot create a sketch with any precision from 4 to 22");
  }
  return offered;
}

void check_laws_at_each_precision(CheckContext& context) {
  const std::vector<unsigned> offered = offered_precisions(context);
  LawTester tester(context, Setting::each_precision);
  Random random = context.random(0);
  for (const unsigned precision : offered) {
    const auto run = [&](const SetSizes& sizes) {
      tester.run(draw_round(
          random,
          [&](const LawInput& input) {
            return with_precisions(case_of_all_laws(input), precision);
          },
          sizes));
    };
    const std::uint64_t registers = registers_at(precision);
    run({0, 0, 0});
    run({3, 1, 2});
    if (precision <= kHighestCheapPrecision || precision == offered.back()) {
      run({draw_size(random, 300), filling_size(context, precision), draw_size(random, 300)});
    }
    if (precision <= 12) {
      run({2 * registers, 3 * registers, registers});
    }
    // Few registers are cheap to count after every element, up to the end of any table.
    const auto counting = [&](const LawInput& input) {
      return with_precisions(case_of_steady_counts(1, input), precision);
    };
    for (std::uint64_t set = 0; set < 512 / registers; ++set) {
      tester.run(draw_round(random, counting, {6 * registers}));
    }
    const std::uint64_t rounds =
        precision <= 12 ? 12 : (precision <= kHighestCheapPrecision ? 2 : 0);
    for (std::uint64_t round = 0; round < rounds * effort_of(context); ++round) {
      run(draw_sizes(random, std::max<std::uint64_t>(registers, 300)));
    }
  }
  tester.conclude(", at " + range_text(offered));
}

// A union may lose an earlier source only when a later one lowers its precision, so there are three
// sources. The first pair gets every choice of precisions, with each way to merge.
void check_laws_of_mixed_precisions(CheckContext& context) {
  const std::vector<PrecisionPair> pairs = pairs_to_mix(context);
  for_each_accepted_merge(context, {pairs.data(), 1}, [](auto /*precisions*/, auto /*sizes*/) {});
  LawTester tester(context, Setting::mixed_precisions);
  Random random = context.random(0);
  for (const PrecisionPair& pair : pairs) {
    const std::uint64_t full = filling_size(context, pair.high);
    const bool is_first = pair == pairs.front();
    const std::uint64_t rounds_of_full_sets = is_first ? 4 * kChoices : 0;
    std::uint64_t spent = 0;
    for (std::uint64_t number = 0; number < 2 || number < rounds_of_full_sets; ++number) {
      const bool is_full = is_first && spent < 2'000'000;
      LawRound round = draw_round(random, mixing(pair, 1 + number % kChoices),
                                  {full, is_full ? full : full / 16, is_full ? full : 5});
      round.shared_quarters = {};
      round.variant += number / kChoices - round.variant % 4;
      spent += tester.run(round);
    }
    spent = 0;
    for (std::uint64_t number = 0; spent < effort_of(context) * (is_first ? 500'000 : 100'000) &&
                                   number < (1U << 24U) / registers_at(pair.high);
         ++number) {
      const auto any_size = [&] { return random.one_in(4) ? full : draw_size(random, full); };
      const SetSizes sizes{any_size(), any_size(), any_size()};
      const std::uint64_t which = random.between(1, kChoices);
      spent +=
          std::max<std::uint64_t>(tester.run(draw_round(random, mixing(pair, which), sizes)), 2000);
    }
  }
  if (context.has(Feature::raw_hashes)) {
    mix_high_ranks(context, tester, pairs.front());
  }
  tester.conclude(", with " + counted(pairs.size(), "pair") + " of precisions");
}

// Each precision has constants and tables of its own, which the sizes from m to 5 m need. A product
// that overflows shows only once linear counting no longer works.
void check_accuracy_at_each_precision(CheckContext& context) {
  const std::vector<unsigned> offered = offered_precisions(context);
  for (const unsigned precision : offered) {
    const bool gets_a_million = precision <= kHighestCheapPrecision ||
                                precision == kPastTheTables || precision == offered.back() ||
                                context.is_thorough();
    const std::uint64_t largest = registers_at(gets_a_million ? 20 : 15);
    TrueSizes sizes{std::min(filling_size(context, precision), largest)};
    for (const std::uint64_t eighths : {1U, 8U, 16U, 24U, 36U, precision < 14 ? 48U : 128U}) {
      sizes.insert(std::min(registers_at(precision) * eighths / 8, largest));
    }
    require_accuracy(context,
                     growing_sets(context, sizes, precision < 14 ? 300'000 : 1, precision));
  }
  // With the fewest registers, a set of this size has ranks that others reach only in the billions.
  require_accuracy(context,
                   growing_sets(context, {registers_at(16), registers_at(19)}, 1, offered.front()));
  context.record().remark.insert(0, "at " + range_text(offered) + ", ");
}

void check_accuracy_of_mixed_precisions(CheckContext& context) {
  std::vector<PrecisionPair> pairs = pairs_to_mix(context);
  pairs.resize(std::min<std::size_t>(pairs.size(), context.is_thorough() ? pairs.size() : 3));
  for_each_accepted_merge(context, pairs, [&](auto precisions, auto sizes) {
    const auto make = [&](std::uint64_t set) {
      return merge_of_two(prefix_of_set(context, set), precisions, sizes);
    };
    require_accuracy(context, {make, 20'000, std::min(precisions[0], precisions[1])});
  });
}

}  // namespace hllcheck::conformance
