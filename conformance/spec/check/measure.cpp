#include "conformance/spec/check/measure.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {

CountedCase set_counted_at(const std::string& prefix, const TrueSizes& sizes,
                           std::uint64_t most_in_command, CountedCase growing) {
  std::uint64_t added = 0;
  for (const std::uint64_t size : sizes) {
    add_range(growing.whole, "k", {prefix, added + 1, size - added}, AddOrder::upwards,
              most_in_command);
    growing.count({"PFCOUNT", "k"}, size, counted(size, "element"));
    added = size;
  }
  return growing;
}

void add_errors(Measurement& sizes, const CountedCase& set, std::span<const hll::Reply> replies,
                double (*error_of)(std::int64_t count, std::uint64_t truth)) {
  sizes.resize(set.counts.size());
  for (std::size_t place = 0; place < sizes.size(); ++place) {
    const CountedCase::Count& count = set.counts[place];
    sizes[place].truth = count.truth;
    sizes[place].errors.add(error_of(replies[count.step].number, count.truth));
  }
}

void NearestToBounds::add(const ErrorSample& errors, double bias_allowed, double spread_allowed) {
  const auto keep_the_nearer = [](Figure& kept, Figure other) {
    kept = other.value * kept.bound >= kept.value * other.bound ? other : kept;
  };
  keep_the_nearer(bias_, {std::abs(errors.bias()), bias_allowed});
  keep_the_nearer(spread_, {errors.spread(), spread_allowed});
}

std::string NearestToBounds::text() const {
  return fmt::format(
      "over {}, the worst bias is {:.2f}% (limit {:.2f}%) and the worst spread is {:.2f}% (limit "
      "{:.2f}%)",
      counted(static_cast<std::uint64_t>(sets_), "set"), 100 * bias_.value, 100 * bias_.bound,
      100 * spread_.value, 100 * spread_.bound);
}

}  // namespace hllcheck::conformance
