#include "conformance/laws/measure.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {

CountedCase set_counted_at(const std::string& prefix, const TrueSizes& sizes,
                           std::uint64_t most_in_command, const char* question) {
  CountedCase growing;
  std::uint64_t added = 0;
  for (const std::uint64_t size : sizes) {
    add_range(growing.whole, "k", {prefix, added + 1, size - added}, AddOrder::upwards,
              most_in_command);
    growing.count({question, "k"}, size, counted(size, "element"));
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

std::string worst_errors_in(std::span<const Measurement> measurements) {
  std::uint64_t sets = 0;
  double bias = 0;
  double spread = 0;
  for (const Measurement& sizes : measurements) {
    sets += static_cast<std::uint64_t>(sizes.front().errors.sets());
    for (const auto& [truth, errors] : sizes) {
      bias = std::max(bias, std::abs(errors.bias()));
      spread = std::max(spread, errors.spread());
    }
  }
  return fmt::format("over {}, at worst a bias of {:.2f}% and a spread of {:.2f}%",
                     counted(sets, "set"), 100 * bias, 100 * spread);
}

}  // namespace hllcheck::conformance
