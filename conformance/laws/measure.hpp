// Counts many independent sets, and measures the bias and the spread of the errors. The accuracy
// checks of every profile use it, each with bounds of its own.
#pragma once

#include <cmath>
#include <set>

#include "harness/generate/law_steps.hpp"

namespace hllcheck::conformance {

/// The errors of many independent sets of one size.
class ErrorSample {
 public:
  void add(double error) {
    if (std::abs(error) >= largest_) {
      largest_ = std::abs(error);
      worst_ = sets_;
    }
    ++sets_;
    sum_ += error;
    sum_of_squares_ += error * error;
  }

  [[nodiscard]] double sets() const { return static_cast<double>(sets_); }
  [[nodiscard]] double bias() const { return sum_ / sets(); }
  /// The root mean square.
  [[nodiscard]] double spread() const { return std::sqrt(sum_of_squares_ / sets()); }
  /// The place of the set with the largest error.
  [[nodiscard]] std::size_t worst() const { return worst_; }

  /// The spread, in sigmas, that normal errors pass with at most this chance: by Chernoff's bound
  /// on a chi-square with one degree of freedom for each set.
  [[nodiscard]] double spread_allowed(double chance) const {
    double ratio = 1;
    while (std::pow(ratio * std::exp(1 - ratio), sets() / 2) > chance) {
      ratio += 0.001;
    }
    return std::sqrt(ratio);
  }

 private:
  std::size_t sets_ = 0;
  double sum_ = 0;
  double sum_of_squares_ = 0;
  double largest_ = 0;
  std::size_t worst_ = 0;
};

/// A case whose counts are known.
struct CountedCase {
  struct Count {
    std::size_t step = 0;
    std::uint64_t truth = 0;
    /// For people: "1,000 UUIDs".
    std::string of;
  };

  Case whole;
  std::vector<Count> counts;

  void count(Step step, std::uint64_t truth, std::string of) {
    counts.push_back({whole.steps.size(), truth, std::move(of)});
    whole.add(std::move(step));
  }
};

using TrueSizes = std::set<std::uint64_t>;

/// Adds the prefix with the numbers from 1 up to one key, and sends `question` at each size.
CountedCase set_counted_at(const std::string& prefix, const TrueSizes& sizes,
                           std::uint64_t most_in_command = kMostInCommand,
                           const char* question = "PFCOUNT");

struct MeasuredSize {
  std::uint64_t truth = 0;
  ErrorSample errors;
};
using Measurement = std::vector<MeasuredSize>;

/// Adds the errors of one more set. All sets of a measurement must have the same true counts.
void add_errors(Measurement& sizes, const CountedCase& set, std::span<const hll::Reply> replies,
                double (*error_of)(std::int64_t count, std::uint64_t truth));

/// "over 100 sets, at worst a bias of 0.10% and a spread of 0.80%"
std::string worst_errors_in(std::span<const Measurement> measurements);

/// Ids as applications have them. A weak hash spreads random bytes well, but these badly.
struct IdShape {
  /// In the plural.
  std::string_view name;
  /// Appends the ids with the numbers from `first` to `last`. Numbers below 2^32 give distinct ids.
  void (*append)(Step& step, std::uint64_t first, std::uint64_t last);
};

std::span<const IdShape> id_shapes();

}  // namespace hllcheck::conformance
