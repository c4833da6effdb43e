#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "conformance/laws/error_sample.hpp"
#include "conformance/spec/check/context.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

// A target as good as Redis fails with a chance of 8.5e-7 at five million (4% is 4.92 sigma), and
// of at most 5e-9 in each of the other 22 tests: 9.6e-7 in all, if errors are normal.
constexpr double kSigmasAllowed = 5.85;
constexpr double kChanceOfEachAlarm = 5e-9;
constexpr std::size_t kSets = 100;
// A target that would take far longer gets fewer sets and wider bounds, unless --thorough is given.
constexpr std::size_t kFewestSets = 5;
constexpr double kSecondsForSets = 45;
constexpr double kSecondsForFiveMillion = 120;
// Below 1,000, rounding to a whole number is itself a bias.
constexpr auto kSetSizes =
    std::to_array<std::uint64_t>({1000, 3000, 10000, 20000, 40000, 50000, 70000, 100000});

std::string new_set_prefix(CheckContext& context) {
  return to_hex(context.random().bytes(3)) + ":";
}

void add_numbers(CheckContext& context, Case& whole, const char* key, const std::string& prefix,
                 std::uint64_t after, std::uint64_t last) {
  constexpr std::uint64_t kMostInSmallCommand = 1500;
  add_range(
      whole, key, {prefix, after + 1, last - after}, AddOrder::upwards,
      context.target().facts().safety.hides_memory_limit ? kMostInSmallCommand : kMostInCommand);
}

Case counted_set(const std::string& prefix, std::uint64_t size) {
  return {{Step{"PFADD", "k", Argument::numbers(prefix, 1, size)}, Step{"PFCOUNT", "k"}}};
}

double error_of(const hll::Reply& count, std::uint64_t size) {
  return static_cast<double>(count.number) / static_cast<double>(size) - 1;
}

void require_near(CheckContext& context, const Case& shown_by, const hll::Reply& count,
                  std::uint64_t size, double allowed) {
  context.record().errors.points.emplace_back(size, 100 * error_of(count, size));
  if (std::abs(error_of(count, size)) > allowed) {
    context.fail(shown_by,
                 {Kind::estimate, fmt::format("{}, within {:.1f}%", grouped(size), 100 * allowed),
                  show(count)});
  }
}

void check_bias_and_spread(CheckContext& context) {
  std::array<ErrorSample, kSetSizes.size()> samples;
  std::vector<std::string> prefixes;
  std::size_t done = 0;
  for (; done < kSets &&
         (done < kFewestSets || context.is_thorough() || context.seconds_spent() < kSecondsForSets);
       ++done) {
    const std::string& prefix = prefixes.emplace_back(new_set_prefix(context));
    Case whole;
    std::array<std::size_t, kSetSizes.size()> counted_at{};
    for (std::size_t i = 0; i < kSetSizes.size(); ++i) {
      add_numbers(context, whole, "k", prefix, i == 0 ? 0 : kSetSizes[i - 1], kSetSizes[i]);
      counted_at[i] = whole.steps.size();
      whole.add({"PFCOUNT", "k"});
    }
    const std::vector<hll::Reply> replies = context.observe(whole);
    for (std::size_t i = 0; i < kSetSizes.size(); ++i) {
      const double error = error_of(replies[counted_at[i]], kSetSizes[i]);
      samples[i].add(error);
      context.record().errors.points.emplace_back(kSetSizes[i], 100 * error);
    }
  }
  const auto sets = static_cast<double>(done);
  const double bias_allowed = kSigmasAllowed * kStandardError / std::sqrt(sets);
  const double spread_allowed = samples[0].spread_allowed(kChanceOfEachAlarm) * kStandardError;
  double worst_bias = 0;
  double worst_spread = 0;
  for (std::size_t i = 0; i < kSetSizes.size(); ++i) {
    const double bias = samples[i].bias();
    const double spread = samples[i].spread();
    if (std::abs(bias) > bias_allowed || spread > spread_allowed) {
      context.fail(
          counted_set(prefixes[samples[i].worst()], kSetSizes[i]),
          {Kind::estimate,
           fmt::format("a bias within {:.2f}% and a spread within {:.2f}%", 100 * bias_allowed,
                       100 * spread_allowed),
           fmt::format(
               "a bias of {:+.2f}% and a spread of {:.2f}% at {} elements; this set is the worst",
               100 * bias, 100 * spread, grouped(kSetSizes[i]))});
    }
    worst_bias = std::max(worst_bias, std::abs(bias));
    worst_spread = std::max(worst_spread, spread);
  }
  context.record().remark =
      fmt::format("over {} sets, at worst a bias of {:.2f}% and a spread of {:.2f}%", done,
                  100 * worst_bias, 100 * worst_spread);
}

Case counted_in_parts(CheckContext& context, const std::string& prefix, std::uint64_t size) {
  Case whole;
  add_numbers(context, whole, "k", prefix, 0, size);
  whole.add({"PFCOUNT", "k"});
  return whole;
}

// Two rehearsals, since a target that keeps its elements may slow down as the set grows.
bool would_take_minutes(CheckContext& context, const std::string& prefix, std::uint64_t size) {
  const auto seconds_for = [&](std::uint64_t part) {
    const Clock::time_point start = Clock::now();
    context.observe(counted_in_parts(context, prefix, part));
    return seconds_since(start);
  };
  seconds_for(1);  // so that its start is not timed
  const double hundredth = seconds_for(size / 100);
  if (100 * hundredth > kSecondsForFiveMillion) {
    return true;
  }
  const double tenth = seconds_for(size / 10);
  return tenth * std::clamp(tenth / hundredth, 10.0, 100.0) > kSecondsForFiveMillion;
}

void check_five_million(CheckContext& context) {
  constexpr std::uint64_t kSize = 5'000'000;
  const std::string prefix = new_set_prefix(context);
  if (!context.is_thorough() && would_take_minutes(context, prefix, kSize)) {
    throw Untestable("it would take minutes on this target, so only --thorough runs it");
  }
  require_near(context, counted_set(prefix, kSize),
               context.observe(counted_in_parts(context, prefix, kSize)).back(), kSize, 0.04);
}

void check_large_unions(CheckContext& context) {
  for (const auto& [first, second] :
       {std::pair<std::uint64_t, std::uint64_t>{1200, 1200}, {1000, 30000}, {60000, 60000}}) {
    const std::string prefix = new_set_prefix(context);
    const std::uint64_t size = first / 2 + second;
    Case sets;
    add_numbers(context, sets, "a", prefix, 0, first);
    add_numbers(context, sets, "b", prefix, first / 2, size);
    for (const char* use : {"PFCOUNT a b", "PFMERGE a b; PFCOUNT a"}) {
      Case whole = sets;
      whole.add_all(case_of(use));
      if (whole.steps.back().size() > 2 && !context.has(Feature::union_count)) {
        context.record().remark = "by merging alone: it does not support counting a union";
        continue;
      }
      require_near(context, whole, context.observe(whole).back(), size,
                   kSigmasAllowed * kStandardError);
    }
  }
}

}  // namespace

Topic accuracy_topic() {
  return {
      "accuracy",
      Level::accuracy,
      "Accuracy",
      {
          {"bias-and-spread",
           "Over 100 independent sets of 1,000 to 100,000 elements, errors have no bias and a "
           "sigma of at most 0.81%.",
           check_bias_and_spread},
          {"five-million", "A set of 5 million elements is counted within 4%.", check_five_million},
          {"union",
           "Unions of large sets are counted as well as single sets, by PFCOUNT and by PFMERGE.",
           check_large_unions},
      }};
}

}  // namespace hllcheck::conformance
