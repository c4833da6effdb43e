#include "conformance/laws/law_tester.hpp"

#include <rapidcheck.h>

#include <numeric>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// A law compares sketches of the same elements. Triage shrinks one step at a time, and so could not
// make both sides smaller. Shrinking the numbers from which the case is written does.

constexpr std::uint64_t kQuarters = 4;

/// The three sizes, the two shares, and the variant. For raw hashes: how many of each set are kept
/// from its start, and then how many of those from their end, and the variant.
using RoundNumbers = std::array<std::uint64_t, 7>;

RoundNumbers numbers_of(const LawRound& round) {
  if (!round.hashes) {
    const auto [a, b, c] = round.sizes;
    return {a, b, c, round.shared_quarters[0], round.shared_quarters[1], 0, round.variant};
  }
  const auto& [a, b, c] = *round.hashes;
  return {a.size(), b.size(), c.size(), a.size(), b.size(), c.size(), round.variant};
}

Case case_from(const CheckContext& context, const LawRound& round, const RoundNumbers& numbers) {
  LawInput input{.variant = numbers.back(),
                 .can_run = [&](const Step& step) { return context.admits({{step}}); }};
  std::uint64_t first = 1;
  for (std::size_t set = 0; set < input.sets.size(); ++set) {
    const std::uint64_t size = numbers.at(set);
    const std::uint64_t second_number = numbers.at(set + 3);
    if (round.hashes) {
      const auto kept =
          std::span(round.hashes->at(set)).first(size).last(std::min(size, second_number));
      input.sets.at(set) = Hashes(kept.begin(), kept.end());
    } else {
      input.sets.at(set) = ElementRange{round.prefix, first, size};
      first += size - size * second_number / kQuarters;
    }
  }
  return round.write(input);
}

// Each number in turn, towards 0.
rc::Seq<RoundNumbers> smaller_than(const RoundNumbers& numbers) {
  return rc::seq::mapcat(rc::seq::range<std::size_t>(0, numbers.size()), [=](std::size_t place) {
    return rc::seq::map(rc::shrink::towards<std::uint64_t>(numbers.at(place), 0),
                        [=](std::uint64_t number) {
                          RoundNumbers smaller = numbers;
                          smaller.at(place) = number;
                          return smaller;
                        });
  });
}

}  // namespace

LawRound draw_round(Random& random, std::function<Case(const LawInput&)> write, SetSizes sizes) {
  return {std::move(write),
          sizes,
          {random.below(kQuarters + 1), random.below(kQuarters + 1)},
          random.below(1 << 30),
          to_hex(random.bytes(2)) + ":"};
}

// Tables and buffers fill at powers of two, or at three quarters of one.
std::uint64_t draw_size(Random& random, std::uint64_t largest) {
  const std::uint64_t size = random.scaled(largest + 1) - 1;
  const std::uint64_t full = std::bit_floor(size) * (random.one_in(2) ? 4 : 3) / 4;
  return random.one_in(3) ? random.near(full, 1, largest) : size;
}

std::vector<Signature> LawTester::broken_by(const Case& source) {
  // When it runs step by step, a library is also checked for leaks.
  const RunOptions how{.stepwise = law_ == Law::answers};
  return mapped(run_under_laws(context_, source, how).differences(), &Difference::signature);
}

std::uint64_t LawTester::run(const LawRound& round) {
  const Case source = case_from(context_, round, numbers_of(round));
  if (law_ && !broken_.empty()) {
    return elements_in(source);
  }
  for (const Signature& signature : broken_by(source)) {
    const bool is_its_own =
        law_ ? signature == signature_of(*law_) : setting_of(signature) == setting_;
    if (is_its_own && !contains(broken_, signature)) {
      broken_.push_back(signature);
      shrink(round, signature);
    }
  }
  return elements_in(source);
}

// The log keeps the smallest case that it is given.
void LawTester::shrink(const LawRound& round, const Signature& broken) {
  constexpr std::uint64_t kLeastCostOfACase = 40'000;
  rc::shrinkable::findLocalMin(rc::shrinkable::shrinkRecur(numbers_of(round), &smaller_than),
                               [&](const RoundNumbers& fewer) {
                                 if (shrinking_left_ <= 0) {
                                   return false;
                                 }
                                 const Case source = case_from(context_, round, fewer);
                                 shrinking_left_ -= static_cast<std::int64_t>(
                                     std::max(elements_in(source), kLeastCostOfACase));
                                 return contains(broken_by(source), broken);
                               });
}

void LawTester::conclude(const std::string& where) {
  CheckRecord& record = context_.record();
  const std::array<std::size_t, kLawCount>& tests = record.law_tests;
  record.comparisons = law_ ? tests.at(static_cast<std::size_t>(*law_))
                            : std::accumulate(tests.begin(), tests.end(), std::size_t{0});
  if (record.comparisons == 0) {
    throw CheckError(
        "every test case broke a different law before this law could be checked. Fix the other "
        "failures first");
  }
  record.remark = counted(record.comparisons, "comparison") + where;
}

}  // namespace hllcheck::conformance
