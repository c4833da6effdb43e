#include <rapidcheck.h>

#include "conformance/laws/law_cases.hpp"
#include "conformance/laws/laws.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// A law compares sketches of the same elements. Triage shrinks one step at a time, and so could not
// make both sides smaller; shrinking the sizes from which the case is written does.

/// The sizes of three sets; how many quarters of each of the first two the next one shares; and the
/// variant.
using DrawnSets = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t,
                             std::uint64_t, std::uint64_t>;
using NumberGen = rc::Gen<std::uint64_t>;

constexpr std::uint64_t kLargestLawSet = 1 << 20;
constexpr std::uint64_t kQuarters = 4;

NumberGen shrinking(const std::function<std::uint64_t(Random&)>& draw) {
  return [draw](const rc::Random& source, int /*size*/) {
    Random random(rc::Random(source).next());
    return rc::shrinkable::shrinkRecur(draw(random), [](std::uint64_t value) {
      return rc::shrink::towards<std::uint64_t>(value, 0);
    });
  };
}

NumberGen exactly(std::uint64_t number) {
  return shrinking([number](Random& /*random*/) { return std::min(number, kLargestLawSet); });
}

NumberGen any_below(std::uint64_t bound) {
  return shrinking([bound](Random& random) { return random.below(bound); });
}

// Tables and buffers fill at powers of two, or at three quarters of one.
NumberGen size_up_to(std::uint64_t largest) {
  return shrinking([largest](Random& random) {
    const std::uint64_t size = random.scaled(largest + 1) - 1;
    const std::uint64_t full = std::bit_floor(size) * (random.one_in(2) ? 4 : 3) / 4;
    return random.one_in(3) ? random.near(full, 1, largest) : size;
  });
}

struct LawRound {
  rc::Gen<DrawnSets> sets;
  /// Empty for any.
  std::string prefix;
  /// No other round covers what this one does, so it gets more time on a busy machine.
  bool is_vital = false;
};

LawRound round_of(const NumberGen& first, const NumberGen& second, const NumberGen& third,
                  const NumberGen& overlap = any_below(kQuarters + 1), std::string prefix = "") {
  return {rc::gen::tuple(first, second, third, overlap, overlap, any_below(1 << 30)),
          std::move(prefix)};
}

// On both sides of each change: for a set itself, for a source, and for a union of smaller sets.
void add_rounds_at_changes(std::vector<LawRound>& rounds, std::span<const std::uint64_t> changes) {
  for (const std::uint64_t change : changes) {
    for (const std::uint64_t size : {change - 1, change, change + 1}) {
      const NumberGen few = size_up_to(3);
      rounds.push_back(round_of(exactly(size), few, few, exactly(0), kProbedPrefix));
      rounds.push_back(round_of(size_up_to(2 * change), exactly(size), few));
      rounds.push_back(
          round_of(exactly(size / 2), exactly(size - size / 2), few, exactly(0), kProbedPrefix));
    }
  }
}

bool finds_one_lost_register(Law law) {
  return law == Law::add_again || law == Law::merge_keeps_all || law == Law::load_keeps_all;
}

// A slow target leaves out those at the end, and those that are too large for it.
std::vector<LawRound> rounds_for(const CheckContext& context, Law law) {
  const std::uint64_t registers = context.terms().registers();
  const std::uint64_t effort = context.is_thorough() ? 10 : 1;
  std::vector<LawRound> rounds;
  const auto add_variants = [&](std::uint64_t count) {
    for (std::uint64_t variant = 0; variant < count; ++variant) {
      rounds.push_back({rc::gen::just(DrawnSets{0, 0, 0, 0, 0, variant})});
    }
    return rounds;
  };
  if (law == Law::empty || law == Law::near) {
    return add_variants(law == Law::near ? kByteVariants : 1);
  }
  if (law == Law::one_element) {  // enough to reach most registers
    return add_variants(effort *
                        std::clamp<std::uint64_t>(4 * registers / kSinglesInCase, 16, 128));
  }
  const auto add_up_to = [&](std::uint64_t largest, std::uint64_t count) {
    const NumberGen size = size_up_to(largest);
    rounds.insert(rounds.end(), count, round_of(size, size, size));
  };
  add_up_to(12, 10);
  add_up_to(300, 10);
  // Every register is filled, and ranks pass what four bits hold. The plainest variant counts
  // nothing beforehand, so that no other law is broken first.
  if (finds_one_lost_register(law)) {
    const NumberGen large = exactly(std::max<std::uint64_t>(16 * registers, effort << 18U));
    const NumberGen small = size_up_to(registers);
    const NumberGen none = exactly(0);
    const bool is_source = law == Law::merge_keeps_all;
    rounds.push_back({rc::gen::tuple(is_source ? small : large, is_source ? large : small, none,
                                     none, none, none),
                      "", true});
  }
  for (std::uint64_t turn = 0; turn < effort && law != Law::answers; ++turn) {
    rounds.push_back(round_of(exactly(2 * registers), exactly(3 * registers), size_up_to(registers),
                              any_below(2)));
    add_rounds_at_changes(rounds, context.state().changes);
  }
  for (std::uint64_t turn = 0; turn < 8 * effort; ++turn) {
    add_up_to(40, 3);
    add_up_to(std::max<std::uint64_t>(registers / 16, 100), 6);
    add_up_to(std::min(std::max<std::uint64_t>(registers, 8192), kLargestLawSet), 2);
  }
  return rounds;
}

Case case_from(const CheckContext& context, Law law, const DrawnSets& drawn,
               const std::string& prefix) {
  const auto [a, b, c, b_shares, c_shares, variant] = drawn;
  const std::uint64_t b_first = 1 + a - a * b_shares / kQuarters;
  const std::uint64_t c_first = b_first + b - b * c_shares / kQuarters;
  return case_for(law, {{{{prefix, 1, a}, {prefix, b_first, b}, {prefix, c_first, c}}},
                        variant,
                        [&](const Step& step) { return context.admits({{step}}); }});
}

void require_that_it_applies(const CheckContext& context, Law law) {
  if (context.terms().has_history && facts_of(law).needs_no_history) {
    throw Unsupported("its count depends on the order of the elements, as it says");
  }
  const Feature needed = law == Law::changed ? Feature::changed : Feature::union_count;
  if ((law == Law::changed || law == Law::union_count) && !context.has(needed)) {
    throw_error_for(lack_of(name(needed)));
  }
  if (law == Law::sources_alone && !context.admits({{Step{"PFCOUNT", "a", "b"}}}) &&
      !context.admits({{dump_and_load("a", "b")}})) {
    throw_error_for(lack_of("merging"));
  }
}

// A broken law goes to the log of the target and not to this check, since any case may break any
// law.
void check_property(CheckContext& context, Law law) {
  constexpr int kMostShrinks = 120;
  constexpr std::size_t kFewestRounds = 8;
  require_that_it_applies(context, law);
  const std::vector<LawRound> rounds = rounds_for(context, law);
  // When it runs step by step, a library is also checked for leaks.
  const RunOptions how{.stepwise = law == Law::answers};
  std::size_t done = 0;
  for (std::size_t number = 0; number < rounds.size(); ++number) {
    Random random = context.random(number);
    const LawRound& round = rounds[number];
    const std::string prefix = round.prefix.empty() ? to_hex(random.bytes(2)) + ":" : round.prefix;
    const rc::Shrinkable<DrawnSets> drawn = round.sets(rc::Random(random.bits()), rc::kNominalSize);
    const Case source = case_from(context, law, drawn.value(), prefix);
    if (number >= kFewestRounds &&
        !has_time_for(context, extent_of(source).arguments, round.is_vital ? 5 : 1)) {
      continue;
    }
    ++done;
    if (breaks(context, law, source, how)) {
      ++context.record().comparisons;  // triage may still find that it does not reproduce
      int shrinks = 0;
      // The log keeps the smallest.
      rc::shrinkable::findLocalMin(drawn, [&](const DrawnSets& smaller) {
        return shrinks++ < kMostShrinks && has_time_for(context, 0) &&
               breaks(context, law, case_from(context, law, smaller, prefix), how);
      });
      return;
    }
  }
  const std::size_t tests = context.record().law_tests.at(static_cast<std::size_t>(law));
  if (tests == 0) {
    throw CheckError("each of its cases broke another law first");
  }
  context.record().comparisons = tests;
  context.record().remark = counted(tests, "comparison");
  if (done < rounds.size()) {
    context.record().remark += ", in the " + grouped(done) + " of " +
                               counted(rounds.size(), "case") + " for which there was time";
  }
}

}  // namespace

Topic laws_topic() {
  return {"law", Level::laws, "", mapped(kLaws, [](const LawFacts& facts) {
            return Check{
                .id = std::string(facts.name),
                .sentence = std::string(facts.sentence),
                .check = [law = facts.law](CheckContext& context) { check_property(context, law); },
                .is_long = finds_one_lost_register(facts.law),
                .law = facts.law};
          })};
}

}  // namespace hllcheck::conformance
