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

  /// The spread, in sigmas, that normal errors exceed with at most this chance: by Chernoff's bound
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

/// Adds the prefix with the numbers from 1 up to the key k, and counts it at each size.
CountedCase set_counted_at(const std::string& prefix, const TrueSizes& sizes,
                           std::uint64_t most_in_command = kMostInCommand,
                           CountedCase growing = {});

struct MeasuredSize {
  std::uint64_t truth = 0;
  ErrorSample errors;
};
using Measurement = std::vector<MeasuredSize>;

/// Adds the errors of one more set. All sets of a measurement must have the same true counts.
void add_errors(Measurement& sizes, const CountedCase& set, std::span<const hll::Reply> replies,
                double (*error_of)(std::int64_t count, std::uint64_t truth));

/// Of all the sizes that were measured, the bias and the spread that came nearest to their bounds.
class NearestToBounds {
 public:
  void add_sets(double sets) { sets_ += sets; }
  void add(const ErrorSample& errors, double bias_allowed, double spread_allowed);

  /// "over 100 sets, the worst bias is 0.10% (limit 0.48%) and the worst spread is ..."
  [[nodiscard]] std::string text() const;

 private:
  struct Figure {
    double value = 0;
    double bound = 0;
  };

  double sets_ = 0;
  Figure bias_;
  Figure spread_;
};

}  // namespace hllcheck::conformance
