#include <fmt/format.h>

#include "conformance/laws/laws.hpp"
#include "conformance/laws/measure.hpp"
#include "harness/base/text.hpp"
#include "harness/triage/describe.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

/// The case of each set, by its number.
using SetMaker = std::function<CountedCase(std::uint64_t set)>;

// Whatever the precision, one case stays within what a case file can hold.
constexpr std::uint64_t kLargestCountedSet = 6'000'000;

// A run makes fewer than 1,000 such tests, so a sound target fails less than once in a million
// runs, if errors are normal.
constexpr double kChanceOfEachTest = 1e-9;
constexpr double kSigmasOfEachTest = 6.11;

// Estimators differ by a few percent in their standard error, and less while most registers are 0.
double sigma_allowed(const LawTerms& terms, std::uint64_t truth) {
  return (4 * truth <= terms.registers() ? 1.03 : 1.1) * terms.standard_error(truth);
}

// The bias that even a correct estimator has. The original HyperLogLog switches from linear
// counting at 2.5 m, where it is 2.4% too high, and every estimator has a bias of the order of 1 /
// m.
double inherent_bias(const LawTerms& terms, std::uint64_t truth) {
  const auto registers = static_cast<double>(terms.registers());
  const double load = static_cast<double>(truth) / registers;
  const double at_the_switch = load < 2 ? 0 : 0.03 * std::exp(-1.5 * std::max(load - 2.5, 0.0));
  return at_the_switch + 0.2 * terms.standard_error(truth) + 3 / registers;
}

// Rounding down loses the correction for shared registers while that is below one.
double rounding_bias(const LawTerms& terms, std::uint64_t truth) {
  const auto size = static_cast<double>(truth);
  return std::min(1.0, 0.25 + size * size / static_cast<double>(2 * terms.registers())) / size;
}

[[noreturn]] void fail_with_set(const CheckContext& context, const CountedCase& set,
                                std::size_t place, Mismatch mismatch) {
  // The case ends at this count, and leaves out the earlier counts.
  Case shown = set.whole;
  shown.steps.resize(set.counts[place].step + 1);
  while (place-- > 0) {
    shown.steps.erase(shown.steps.begin() + static_cast<std::ptrdiff_t>(set.counts[place].step));
  }
  mismatch.signature.input = hll::InputClass::sketch;
  mismatch.evidence.step = shown.steps.size() - 1;
  mismatch.evidence.shown_by = {.content = std::move(shown),
                                .profile = std::string(kGenericProfile),
                                .seed = context.options().seed,
                                .precision = context.terms().precision};
  throw Mismatch(mismatch);
}

void require_accuracy(const CheckContext& context, const Measurement& sizes, const SetMaker& make) {
  const LawTerms& terms = context.terms();
  const double sigmas_of_spread = sizes.front().errors.spread_allowed(kChanceOfEachTest);
  for (std::size_t place = 0; place < sizes.size(); ++place) {
    const auto& [truth, errors] = sizes[place];
    const double sigma = sigma_allowed(terms, truth);
    const double inherent = inherent_bias(terms, truth);
    const double bias_allowed = kSigmasOfEachTest * sigma / std::sqrt(errors.sets()) + inherent +
                                rounding_bias(terms, truth);
    const double spread_allowed =
        std::hypot(sigmas_of_spread * sigma, inherent + 1 / static_cast<double>(truth));
    if (std::abs(errors.bias()) <= bias_allowed &&
        errors.spread() <= std::max(spread_allowed, bias_allowed)) {
      continue;
    }
    const CountedCase worst = make(errors.worst());
    fail_with_set(
        context, worst, place,
        {Kind::law,
         fmt::format("with 2^{} registers, a bias within {:.2f}% and a spread within {:.2f}%",
                     terms.precision, 100 * bias_allowed,
                     100 * std::max(spread_allowed, bias_allowed)),
         fmt::format("a bias of {:+.2f}% and a spread of {:.2f}% over {} of {}; this is the worst",
                     100 * std::expm1(errors.bias()), 100 * errors.spread(),
                     counted(static_cast<std::uint64_t>(errors.sets()), "set"),
                     worst.counts[place].of)});
  }
}

// With few registers, the logarithm is nearer to a normal distribution than the relative error is.
// Otherwise the two are the same.
double error_of_count(std::int64_t count, std::uint64_t truth) {
  return std::log(std::max(static_cast<double>(count), 0.5) / static_cast<double>(truth));
}

// Counts as many sets as hold about so many elements in all.
Measurement measure_errors(CheckContext& context, std::uint64_t elements, const SetMaker& make) {
  constexpr std::uint64_t kMostSets = 500;
  const std::uint64_t effort = context.is_thorough() ? 5 : 1;
  Measurement sizes;
  std::uint64_t added = 0;
  for (std::uint64_t set = 0; set == 0 || (set < effort * kMostSets && added < effort * elements &&
                                           has_time_for(context, added / set));
       ++set) {
    const CountedCase one = make(set);
    add_errors(sizes, one, observe_under_laws(context, one.whole), error_of_count);
    added += extent_of(one.whole).arguments;
  }
  return sizes;
}

// Adds a measurement to those of this check, and throws Mismatch if it is out of bounds.
void check_errors(CheckContext& context, std::vector<Measurement>& all, std::uint64_t elements,
                  const SetMaker& make) {
  all.push_back(measure_errors(context, elements, make));
  context.record().remark = worst_errors_in(all);
  require_accuracy(context, all.back(), make);
}

std::string prefix_of_set(const CheckContext& context, std::uint64_t set) {
  return to_hex(context.random(set).bytes(4)) + ":";
}

SetMaker growing_sets(const CheckContext& context, const TrueSizes& sizes) {
  return [&context, sizes](std::uint64_t set) {
    return set_counted_at(prefix_of_set(context, set), sizes);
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

void measure_and_plot(CheckContext& context, std::uint64_t elements, const TrueSizes& sizes) {
  constexpr double kMostSetsOfRedis = 50;
  const SetMaker make = growing_sets(context, sizes);
  const Measurement measured = measure_errors(context, elements, make);
  context.record().remark = worst_errors_in({&measured, 1});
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
  require_accuracy(context, measured, make);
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
  std::vector<Measurement> all;
  check_errors(context, all, 500'000, growing_sets(context, sizes));
  context.record().remark =
      "at " + joined(places, " and ") + " elements: " + context.record().remark;
}

void check_millions(CheckContext& context) {
  const std::uint64_t largest = context.is_thorough() ? kLargestCountedSet : 2'000'000;
  if (!has_time_for(context, largest / 2)) {
    throw Untestable("it would take minutes on this target, so only --thorough runs it");
  }
  std::vector<Measurement> all;
  check_errors(context, all, 1, growing_sets(context, {largest / 16, largest / 4, largest}));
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
  std::vector<Measurement> all;
  for (const Overlap& overlap : {Overlap{2, few, few}, Overlap{12, few, few}, Overlap{2, few, unit},
                                 Overlap{2, unit, few}, Overlap{3, 2 * unit, 2 * unit}}) {
    check_errors(context, all, overlap.other_size > unit ? 600'000 : 150'000,
                 [&](std::uint64_t set) { return overlapping_sets(context, overlap, set); });
  }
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

void check_ids(CheckContext& context) {
  std::vector<Measurement> all;
  for (const IdShape& shape : id_shapes()) {
    Step sample{"PFADD", "k"};
    shape.append(sample, 1, 1);
    if (context.admits({{sample}})) {
      check_errors(context, all, 250'000,
                   [&](std::uint64_t set) { return set_of_ids(context, shape, set); });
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
