#include <fmt/format.h>

#include <set>

#include "conformance/laws/id_shapes.hpp"
#include "conformance/laws/laws.hpp"
#include "conformance/laws/measure.hpp"
#include "harness/base/text.hpp"
#include "harness/generate/law_steps.hpp"
#include "harness/triage/describe.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

using TrueSizes = std::set<std::uint64_t>;

// Whatever the precision, one case stays within what a case file can hold.
constexpr std::uint64_t kLargestCountedSet = 6'000'000;

std::string prefix_of_set(const CheckContext& context, std::uint64_t set) {
  return to_hex(context.random(set).bytes(4)) + ":";
}

SetMaker growing_sets(const CheckContext& context, const TrueSizes& sizes) {
  return [&context, sizes](std::uint64_t set) {
    CountedCase growing;
    std::uint64_t added = 0;
    for (const std::uint64_t size : sizes) {
      add_range(growing.whole, "k", {prefix_of_set(context, set), added + 1, size - added});
      growing.count({"PFCOUNT", "k"}, size, counted(size, "element"));
      added = size;
    }
    return growing;
  };
}

// The errors of the oracle, which counts as Redis does, on the first of the same sets.
Curve spread_of_redis(const CheckContext& context, const TrueSizes& sizes, std::uint64_t sets) {
  std::map<std::uint64_t, ErrorSample> errors;
  for (std::uint64_t set = 0; set < sets; ++set) {
    const std::string prefix = prefix_of_set(context, set);
    hll::Registers registers{};
    std::uint64_t added = 0;
    for (const std::uint64_t size : sizes) {
      while (added < size) {
        const hll::Placement placement = hll::place(prefix + std::to_string(++added));
        registers.at(placement.index) = std::max(registers.at(placement.index), placement.rank);
      }
      errors[size].add(error_of_count(hll::estimate(registers).value_or(0), size));
    }
  }
  Curve curve{"spread of Redis, with 2^14 registers"};
  for (const auto& [size, sample] : errors) {
    curve.points.emplace_back(size, 100 * sample.spread());
  }
  return curve;
}

// The largest bias and spread, in standard errors of the theory.
class WorstErrors {
 public:
  explicit WorstErrors(CheckContext& context) : context_(context) {}

  void take(std::span<const MeasuredSize> sizes) {
    for (const auto& [truth, errors] : sizes) {
      bias_ = std::max(bias_, std::abs(errors.bias()));
      spread_ = std::max(spread_, errors.spread());
    }
    sets_ += static_cast<std::uint64_t>(sizes.front().errors.sets());
    context_.record().remark =
        fmt::format("over {}, at worst a bias of {:.2f}% and a spread of {:.2f}%",
                    counted(sets_, "set"), 100 * bias_, 100 * spread_);
  }

  void measure(std::uint64_t elements, const SetMaker& make) {
    measure_errors(context_, elements, make, [&](auto sizes) { take(sizes); });
  }

 private:
  CheckContext& context_;
  std::uint64_t sets_ = 0;
  double bias_ = 0;
  double spread_ = 0;
};

void measure_and_plot(CheckContext& context, std::uint64_t elements, const TrueSizes& sizes) {
  constexpr double kMostSetsOfRedis = 50;
  measure_errors(context, elements, growing_sets(context, sizes), [&](auto measured) {
    WorstErrors(context).take(measured);
    const std::string who = given_name(context.target().facts());
    Curve spread{"spread of " + who};
    Curve bias{"bias of " + who};
    Curve theory{fmt::format("spread in theory, with 2^{} registers", context.terms().precision)};
    for (const auto& [truth, errors] : measured) {
      spread.points.emplace_back(truth, 100 * errors.spread());
      bias.points.emplace_back(truth, 100 * errors.bias());
      theory.points.emplace_back(truth, 100 * context.terms().standard_error(truth));
    }
    const double sets = std::min(measured.front().errors.sets(), kMostSetsOfRedis);
    context.record().curves = {
        theory, spread_of_redis(context, sizes, static_cast<std::uint64_t>(sets)), spread, bias};
  });
}

void check_small_sets(CheckContext& context) {
  const std::uint64_t largest = context.terms().registers() / 8;
  TrueSizes sizes{largest};
  for (std::uint64_t size = 1; size < largest; size += 1 + size / 2) {
    sizes.insert(size);
  }
  measure_and_plot(context, 1'000'000, sizes);
}

// Closely around 2.5 m and 5 m, where estimators hand over to each other.
void check_large_sets(CheckContext& context) {
  TrueSizes sizes;
  for (const std::uint64_t tenths : {2U,  3U,  4U,  5U,  6U,  7U,  8U,  10U, 12U, 15U, 18U,
                                     21U, 23U, 25U, 27U, 30U, 35U, 40U, 45U, 50U, 55U}) {
    sizes.insert(context.terms().registers() * tenths / 10);
  }
  measure_and_plot(context, 3'000'000, sizes);
}

void check_around_changes(CheckContext& context) {
  TrueSizes sizes;
  std::vector<std::string> places;
  for (const std::uint64_t change : context.state().changes) {
    sizes.insert({change - change / 10, change - 1, change, change + 1, change + change / 20,
                  change + change / 4});
    places.push_back(grouped(change));
  }
  if (sizes.empty()) {
    throw Unsupported("no change of its representation shows in its dumps or its counts");
  }
  WorstErrors(context).measure(500'000, growing_sets(context, sizes));
  context.record().remark =
      "at " + joined(places, " and ") + " elements: " + context.record().remark;
}

void check_millions(CheckContext& context) {
  const std::uint64_t largest = context.is_thorough() ? kLargestCountedSet : 2'000'000;
  if (!has_time_for(context, largest / 2)) {
    throw Untestable("it would take minutes on this target, so only --thorough runs it");
  }
  const SetMaker make = growing_sets(context, {largest / 16, largest / 4, largest});
  WorstErrors(context).measure(1, make);
}

struct Overlap {
  std::uint64_t parts = 2;
  std::uint64_t first_size = 0;
  std::uint64_t other_size = 0;
};

// Each part shares half of the smaller one with the part before it.
CountedCase overlapping_sets(const CheckContext& context, const Overlap& overlap,
                             std::uint64_t set) {
  CountedCase sets;
  Step keys;
  std::uint64_t last = 0;
  for (std::uint64_t part = 0; part < overlap.parts; ++part) {
    const std::uint64_t size = part == 0 ? overlap.first_size : overlap.other_size;
    const std::uint64_t first = 1 + last - std::min(last, size) / 2;
    keys.emplace_back("k" + std::to_string(part));
    add_range(sets.whole, keys.back().bytes(), {prefix_of_set(context, set), first, size});
    last = first + size - 1;
  }
  const std::string of = fmt::format("{} in {} parts", counted(last, "element"), overlap.parts);
  const auto on_keys = [&](const char* command) {
    Step step{command};
    extend(step, keys);
    return step;
  };
  const bool counts_unions = context.has(Feature::union_count);
  if (counts_unions) {
    sets.count(on_keys("PFCOUNT"), last, of);
  }
  if (!counts_unions || context.admits({{Step{"PFMERGE", "a", "b"}}})) {
    sets.whole.add(on_keys("PFMERGE"));
    sets.count({"PFCOUNT", keys.front()}, last, of);
  }
  return sets;
}

void check_overlaps(CheckContext& context) {
  const std::uint64_t unit = context.terms().registers();
  const std::uint64_t few = std::max<std::uint64_t>(unit / 32, 4);
  WorstErrors worst(context);
  for (const Overlap& overlap : {Overlap{2, few, few}, Overlap{12, few, few}, Overlap{2, few, unit},
                                 Overlap{2, unit, few}, Overlap{3, 2 * unit, 2 * unit}}) {
    worst.measure(overlap.other_size > unit ? 600'000 : 150'000,
                  [&](std::uint64_t set) { return overlapping_sets(context, overlap, set); });
  }
}

// The first set starts at 1, as most counters do.
CountedCase set_of_ids(const CheckContext& context, const IdShape& shape, std::uint64_t set) {
  constexpr std::uint64_t kMostInCommand = 10'000;
  const std::uint64_t unit = std::min<std::uint64_t>(context.terms().registers(), 1 << 16);
  const std::uint64_t start = set == 0 ? 0 : (set << 21U) + context.random(set).below(1 << 20);
  CountedCase ids;
  std::uint64_t added = 0;
  for (const std::uint64_t size : {std::max<std::uint64_t>(unit / 16, 8), unit, 4 * unit}) {
    for (; added < size; added = std::min(added + kMostInCommand, size)) {
      Step step{"PFADD", "k"};
      shape.append(step, start + added + 1, start + std::min(added + kMostInCommand, size));
      ids.whole.add(std::move(step));
    }
    ids.count({"PFCOUNT", "k"}, size, fmt::format("{} {}", grouped(size), shape.name));
  }
  return ids;
}

void check_ids(CheckContext& context) {
  WorstErrors worst(context);
  for (const IdShape& shape : id_shapes()) {
    Step sample{"PFADD", "k"};
    shape.append(sample, 1, 1);
    if (context.admits({{sample}})) {
      worst.measure(250'000, [&](std::uint64_t set) { return set_of_ids(context, shape, set); });
    }
  }
}

}  // namespace

Topic generic_accuracy_topic() {
  Topic topic{
      "accuracy",
      Level::any_accuracy,
      "",
      {
          {"small-sets", "From one element up, errors have no bias and the theory's spread.",
           check_small_sets},
          {"large-sets", "Sets that fill the registers are counted as well as the theory says.",
           check_large_sets},
          {"changes", "A change of representation brings no bias or spread.", check_around_changes},
          {"millions", "Millions of elements are counted as well as thousands.", check_millions},
          {"overlaps", "Unions of overlapping sets are counted as well as single sets.",
           check_overlaps},
          {"ids", "Counters, UUIDs and long common prefixes are counted as well as any ids.",
           check_ids},
      }};
  for (Check& check : topic.requirements) {
    check.is_long = true;
  }
  return topic;
}

}  // namespace hllcheck::conformance
