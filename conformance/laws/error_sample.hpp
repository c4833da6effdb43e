// The errors of many independent sets of one size, and what chance allows them.
#pragma once

#include <cmath>
#include <cstddef>

namespace hllcheck::conformance {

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

}  // namespace hllcheck::conformance
