// The sets whose errors are compared with the theoretical error, at the default precision.
#include <fmt/format.h>

#include "conformance/laws/accuracy.hpp"
#include "conformance/laws/id_shapes.hpp"
#include "harness/base/text.hpp"
#include "harness/triage/describe.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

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
  Curve curve{"RMS error of Redis, with 2^14 registers"};
  for (const auto& [size, sample] : errors) {
    curve.points.emplace_back(size, 100 * sample.spread());
  }
  return curve;
}

void measure_and_plot(CheckContext& context, std::uint64_t elements, const TrueSizes& sizes) {
  constexpr double kMostSetsOfRedis = 50;
  const AccuracyTest test = growing_sets(context, sizes, elements);
  const Measurement measured = measure_errors(context, test);
  const std::string who = given_name(context.target().facts());
  Curve spread{"RMS error of " + who};
  Curve bias{"bias (mean error) of " + who};
  Curve theory{
      fmt::format("theoretical RMS error, with 2^{} registers", context.terms().precision)};
  for (const auto& [truth, errors] : measured) {
    spread.points.emplace_back(truth, 100 * errors.spread());
    bias.points.emplace_back(truth, 100 * errors.bias());
    theory.points.emplace_back(truth, 100 * context.terms().standard_error(truth));
  }
  const double sets = std::min(measured.front().errors.sets(), kMostSetsOfRedis);
  context.record().curves = {
      theory, spread_of_redis(context, sizes, static_cast<std::uint64_t>(sets)), spread, bias};
  require_within_bounds(context, test, measured);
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
  const std::string of =
      fmt::format("{} in {} overlapping sketches", counted(last, "element"), overlap.parts);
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

// The first set starts at 1, as most counters do.
CountedCase set_of_ids(const CheckContext& context, const IdShape& shape, std::uint64_t set) {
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

}  // namespace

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
    throw Unsupported(
        "the target's dumps and counts show no change of representation, such as from sparse to "
        "dense");
  }
  require_accuracy(context, growing_sets(context, sizes, 500'000));
  context.record().remark =
      "at " + joined(places, " and ") + " elements: " + context.record().remark;
}

// Whatever the precision, one case stays within what a case file can hold.
void check_millions(CheckContext& context) {
  const std::uint64_t largest = context.is_thorough() ? 6'000'000 : 2'000'000;
  const auto make = [&](std::uint64_t set) {
    const std::string prefix = prefix_of_set(context, set);
    CountedCase one = set_counted_at(prefix, {largest / 16, largest / 4, largest});
    count_merged_and_loaded(context, one, "k");
    if (const Step merge{"PFMERGE", "k", "part"}; context.admits({{merge}})) {
      add_range(one.whole, "part", {prefix, 1, largest / 32});
      one.whole.add(merge);
      one.count({"PFCOUNT", "k"}, largest,
                counted(largest, "element") + ", after a merge with a subset");
    }
    return one;
  };
  require_accuracy(context, {make});
}

void check_overlaps(CheckContext& context) {
  const std::uint64_t unit = context.terms().registers();
  const std::uint64_t few = std::max<std::uint64_t>(unit / 32, 4);
  for (const Overlap& overlap : {Overlap{2, few, few}, Overlap{12, few, few}, Overlap{2, few, unit},
                                 Overlap{2, unit, few}, Overlap{3, 2 * unit, 2 * unit}}) {
    require_accuracy(context,
                     {[&](std::uint64_t set) { return overlapping_sets(context, overlap, set); },
                      overlap.other_size > unit ? 600'000U : 150'000U});
  }
}

void check_ids(CheckContext& context) {
  for (const IdShape& shape : id_shapes()) {
    Step sample{"PFADD", "k"};
    shape.append(sample, 1, 1);
    if (context.admits({{sample}})) {
      require_accuracy(
          context, {[&](std::uint64_t set) { return set_of_ids(context, shape, set); }, 250'000});
    }
  }
}

}  // namespace hllcheck::conformance
