#include <fmt/format.h>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

// A target as good as Redis fails with a chance of 8.5e-7 at five million (4% is 4.92 sigma), and
// of at most 5e-9 in each of the other 22 tests: 9.6e-7 in all, if errors are normal.
constexpr double kSigmasAllowed = 5.85;
constexpr double kChanceOfEachAlarm = 5e-9;
constexpr std::size_t kSets = 100;
// A target that would take far longer leaves a gap, unless --thorough is given.
constexpr double kSecondsForFiveMillion = 120;

std::string new_set_prefix(CheckContext& context) {
  return to_hex(context.random().bytes(3)) + ":";
}

std::uint64_t most_in_command(const CheckContext& context) {
  return context.target().facts().safety.hides_memory_limit ? 1500 : kMostInCommand;
}

Case counted_set(const std::string& prefix, std::uint64_t size) {
  return {{Step{"PFADD", "k", Argument::numbers(prefix, 1, size)}, Step{"PFCOUNT", "k"}}};
}

double relative_error(std::int64_t count, std::uint64_t size) {
  return static_cast<double>(count) / static_cast<double>(size) - 1;
}

// Adds the count to the plot, and returns its relative error.
double plot_error(CheckContext& context, const hll::Reply& count, std::uint64_t size) {
  const double error = relative_error(count.number, size);
  context.record().errors.points.emplace_back(size, 100 * error);
  return error;
}

// Returns the size of the error.
double require_near(CheckContext& context, const Case& shown_by, const hll::Reply& count,
                    std::uint64_t size, double allowed) {
  const double error = std::abs(plot_error(context, count, size));
  if (error > allowed) {
    context.fail(shown_by,
                 {Kind::estimate, fmt::format("{}, within {:.1f}%", grouped(size), 100 * allowed),
                  show(count)});
  }
  return error;
}

std::string error_text(double error, double allowed) {
  return fmt::format("the error is {:.2f}% (limit {:.2f}%)", 100 * error, 100 * allowed);
}

void check_bias_and_spread(CheckContext& context) {
  // Below 1,000, rounding to a whole number is itself a bias.
  const TrueSizes sizes{1000, 3000, 10000, 20000, 40000, 50000, 70000, 100000};
  Measurement measured;
  std::vector<std::string> prefixes;
  while (prefixes.size() < kSets) {
    const CountedCase set = set_counted_at(prefixes.emplace_back(new_set_prefix(context)), sizes,
                                           most_in_command(context));
    const std::vector<hll::Reply> replies = context.observe(set.whole);
    add_errors(measured, set, replies, relative_error);
    for (const CountedCase::Count& count : set.counts) {
      plot_error(context, replies[count.step], count.truth);
    }
  }
  const ErrorSample& any = measured.front().errors;
  const double bias_allowed = kSigmasAllowed * kStandardError / std::sqrt(any.sets());
  const double spread_allowed = any.spread_allowed(kChanceOfEachAlarm) * kStandardError;
  NearestToBounds& nearest = context.record().nearest_to_bounds;
  nearest.add_sets(any.sets());
  for (const auto& [truth, errors] : measured) {
    nearest.add(errors, bias_allowed, spread_allowed);
    if (std::abs(errors.bias()) > bias_allowed || errors.spread() > spread_allowed) {
      context.fail(counted_set(prefixes[errors.worst()], truth),
                   {Kind::estimate,
                    fmt::format("a bias within {:.2f}% and a spread within {:.2f}%",
                                100 * bias_allowed, 100 * spread_allowed),
                    fmt::format("a bias of {:+.2f}% and a spread of {:.2f}% at {} elements (the "
                                "set shown has the largest error)",
                                100 * errors.bias(), 100 * errors.spread(), grouped(truth))});
    }
  }
  context.record().remark = nearest.text();
}

hll::Reply count_of_set(CheckContext& context, const std::string& prefix, std::uint64_t size) {
  return context.observe(set_counted_at(prefix, {size}, most_in_command(context)).whole).back();
}

// It times two smaller sets, since a target that keeps its elements may slow down as the set grows.
bool would_take_minutes(CheckContext& context, const std::string& prefix, std::uint64_t size) {
  const auto seconds_for = [&](std::uint64_t part) {
    const Clock::time_point start = Clock::now();
    count_of_set(context, prefix, part);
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
  constexpr double kAllowed = 0.04;
  const std::string prefix = new_set_prefix(context);
  if (!context.is_thorough() && would_take_minutes(context, prefix, kSize)) {
    throw CheckError(
        "adding 5 million elements would take minutes on this target. Add --thorough to run this "
        "check anyway");
  }
  const double error = require_near(context, counted_set(prefix, kSize),
                                    count_of_set(context, prefix, kSize), kSize, kAllowed);
  context.record().remark = error_text(error, kAllowed);
}

void check_large_unions(CheckContext& context) {
  constexpr double kAllowed = kSigmasAllowed * kStandardError;
  const bool counts_unions = context.has(Feature::union_count);
  double worst = 0;
  for (const auto& [first, second] :
       {std::pair<std::uint64_t, std::uint64_t>{1200, 1200}, {1000, 30000}, {60000, 60000}}) {
    const std::string prefix = new_set_prefix(context);
    const std::uint64_t size = first / 2 + second;
    Case sets;
    add_range(sets, "a", {prefix, 1, first}, AddOrder::upwards, most_in_command(context));
    add_range(sets, "b", {prefix, first / 2 + 1, second}, AddOrder::upwards,
              most_in_command(context));
    for (const char* use : {"PFCOUNT a b", "PFMERGE a b; PFCOUNT a"}) {
      Case whole = sets;
      whole.add_all(case_of(use));
      if (whole.steps.back().size() == 2 || counts_unions) {
        worst = std::max(
            worst, require_near(context, whole, context.observe(whole).back(), size, kAllowed));
      }
    }
  }
  context.record().remark =
      (counts_unions
           ? ""
           : "tested only by merging, because the target cannot count a union directly; ") +
      ("at worst, " + error_text(worst, kAllowed));
}

}  // namespace

Requirements accuracy_requirements() {
  return {
      {"bias-and-spread",
       "Over 100 sets of 1,000 to 100,000 elements, PFCOUNT has no significant bias, and a "
       "standard error not significantly above 0.81%.",
       check_bias_and_spread},
      {"five-million", "PFCOUNT of a set of 5 million elements is within 4% of the true count.",
       check_five_million},
      {"union",
       "PFCOUNT of two keys, and PFCOUNT after PFMERGE, are within 4.75% of the true count for "
       "unions of up to 90,000 elements.",
       check_large_unions},
  };
}

}  // namespace hllcheck::conformance
