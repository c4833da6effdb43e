#include "conformance/laws/measure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// A run makes fewer than 1,000 such tests, so a sound target fails less than once in a million
// runs, if errors are normal.
constexpr double kChanceOfEachTest = 1e-9;
constexpr double kSigmasOfEachTest = 6.11;

// Estimators differ by a few percent in their standard error, and less while most registers are 0.
double sigma_allowed(const LawTerms& terms, std::uint64_t truth) {
  return (4 * truth <= terms.registers() ? 1.03 : 1.1) * terms.standard_error(truth);
}

// What a sound estimator is off by, whatever the set. The first HyperLogLog leaves linear counting
// at 2.5 m, where it is then 2.4% too high, and every estimator is biased by the order of 1 / m.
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
  Case shown;
  for (std::size_t step = 0; step <= set.counts[place].step; ++step) {
    const bool is_earlier_count =
        std::any_of(set.counts.begin(), set.counts.begin() + static_cast<std::ptrdiff_t>(place),
                    [&](const CountedCase::Count& count) { return count.step == step; });
    if (!is_earlier_count) {
      shown.add(set.whole.steps[step]);
    }
  }
  mismatch.signature.input = hll::InputClass::sketch;
  mismatch.evidence.step = shown.steps.size() - 1;
  mismatch.evidence.shown_by = {.content = std::move(shown),
                                .profile = std::string(kGenericProfile),
                                .seed = context.options().seed,
                                .precision = context.terms().precision};
  throw Mismatch(mismatch);
}

void require_accuracy(const CheckContext& context, std::span<const MeasuredSize> sizes,
                      const SetMaker& make) {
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

}  // namespace

double error_of_count(std::int64_t count, std::uint64_t truth) {
  return std::log(std::max(static_cast<double>(count), 0.5) / static_cast<double>(truth));
}

void measure_errors(CheckContext& context, std::uint64_t elements, const SetMaker& make,
                    const std::function<void(std::span<const MeasuredSize>)>& take) {
  constexpr std::uint64_t kMostSets = 500;
  const std::uint64_t effort = context.is_thorough() ? 5 : 1;
  std::vector<MeasuredSize> sizes;
  std::uint64_t added = 0;
  for (std::uint64_t set = 0; set == 0 || (set < effort * kMostSets && added < effort * elements &&
                                           has_time_for(context, added / set));
       ++set) {
    const CountedCase counted_case = make(set);
    const std::vector<hll::Reply> replies = observe_under_laws(context, counted_case.whole);
    sizes.resize(counted_case.counts.size());
    for (std::size_t place = 0; place < sizes.size(); ++place) {
      const CountedCase::Count& count = counted_case.counts[place];
      sizes[place].truth = count.truth;
      sizes[place].errors.add(error_of_count(replies[count.step].number, count.truth));
    }
    added += extent_of(counted_case.whole).arguments;
  }
  take(sizes);
  require_accuracy(context, sizes, make);
}

}  // namespace hllcheck::conformance
