#include "conformance/laws/accuracy.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr const char* kCopyPrefix = "copy";

// A run makes fewer than 2,000 such tests, so a correct target fails less than once in a million
// runs, if errors are normal.
constexpr double kChanceOfEachTest = 5e-10;
constexpr double kSigmasOfEachTest = 6.22;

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

// The case ends at one count. It leaves out the earlier counts, and the sketches made only for
// them.
Case case_up_to(const CountedCase& set, std::size_t place) {
  Case shown = set.whole;
  shown.steps.resize(set.counts[place].step + 1);
  while (place-- > 0) {
    const auto count = shown.steps.begin() + static_cast<std::ptrdiff_t>(set.counts[place].step);
    shown.steps.erase(count - (count->at(1).bytes().starts_with(kCopyPrefix) ? 1 : 0), count + 1);
  }
  return shown;
}

}  // namespace

Measurement measure_errors(CheckContext& context, const AccuracyTest& test) {
  constexpr std::uint64_t kMostSets = 500;
  const std::uint64_t effort = effort_of(context);
  Measurement sizes;
  std::uint64_t added = 0;
  for (std::uint64_t set = 0;
       set == 0 || (set < effort * kMostSets && added < effort * test.elements); ++set) {
    const CountedCase one = test.make(set);
    add_errors(sizes, one, observe_under_laws(context, one.whole), error_of_count);
    added += elements_in(one.whole);
  }
  return sizes;
}

void require_within_bounds(CheckContext& context, const AccuracyTest& test,
                           const Measurement& sizes) {
  const LawTerms terms{.precision =
                           test.precision == 0 ? context.terms().precision : test.precision};
  const double sigmas_of_spread = sizes.front().errors.spread_allowed(kChanceOfEachTest);
  CheckRecord& record = context.record();
  record.nearest_to_bounds.add_sets(sizes.front().errors.sets());
  record.largest_count =
      std::max(record.largest_count, test.precision == 0 ? sizes.back().truth : 0);
  for (std::size_t place = 0; place < sizes.size(); ++place) {
    const auto& [truth, errors] = sizes[place];
    const double sigma = sigma_allowed(terms, truth);
    const double inherent =
        inherent_bias(terms, truth) + static_cast<double>(truth) / test.capacity;
    const double bias_allowed = kSigmasOfEachTest * sigma / std::sqrt(errors.sets()) + inherent +
                                rounding_bias(terms, truth);
    const double spread_allowed =
        std::max(bias_allowed,
                 std::hypot(sigmas_of_spread * sigma, inherent + 1 / static_cast<double>(truth)));
    if (std::abs(errors.bias()) > bias_allowed || errors.spread() > spread_allowed) {
      const CountedCase worst = test.make(errors.worst());
      fail_under_laws(context, case_up_to(worst, place),
                      fmt::format("a bias (mean error) of at most {:.2f}% and a spread (RMS error) "
                                  "of at most {:.2f}%, the limits for 2^{} registers",
                                  100 * bias_allowed, 100 * spread_allowed, terms.precision),
                      fmt::format("a bias of {:+.2f}% and a spread of {:.2f}% over {} of {}. The "
                                  "case shows the set with the largest error",
                                  100 * std::expm1(errors.bias()), 100 * errors.spread(),
                                  counted(static_cast<std::uint64_t>(errors.sets()), "set"),
                                  worst.counts[place].of));
    }
    record.nearest_to_bounds.add(errors, bias_allowed, spread_allowed);
  }
  record.remark = record.nearest_to_bounds.text();
}

double error_of_count(std::int64_t count, std::uint64_t truth) {
  return std::log(std::max(static_cast<double>(count), 0.5) / static_cast<double>(truth));
}

std::string prefix_of_set(const CheckContext& context, std::uint64_t set) {
  return to_hex(context.random(set).bytes(4)) + ":";
}

AccuracyTest growing_sets(const CheckContext& context, const TrueSizes& sizes,
                          std::uint64_t elements, unsigned precision) {
  const auto make = [&context, sizes, precision](std::uint64_t set) {
    CountedCase empty{precision == 0 ? Case{} : Case{{new_sketch("k", precision)}}};
    return set_counted_at(prefix_of_set(context, set), sizes, kMostInCommand, std::move(empty));
  };
  return {make, elements, precision};
}

void count_merged_and_loaded(const CheckContext& context, CountedCase& set,
                             const std::string& key) {
  const CountedCase::Count last = set.counts.back();
  const std::string merged = kCopyPrefix + std::to_string(set.counts.size());
  if (const Step merge{"PFMERGE", merged, key}; context.admits({{merge}})) {
    set.whole.add(merge);
    set.count({"PFCOUNT", merged}, last.truth, last.of + ", after a merge");
  }
  if (const Step load = dump_and_load(key, kCopyPrefix); context.admits({{load}})) {
    set.whole.add(load);
    set.count({"PFCOUNT", kCopyPrefix}, last.truth, last.of + ", after a load");
  }
}

}  // namespace hllcheck::conformance
