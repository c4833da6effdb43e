// Compares the errors of many sets with the theoretical error, for any number of registers.
#pragma once

#include "conformance/laws/laws.hpp"

namespace hllcheck::conformance {

struct AccuracyTest {
  /// The case of each set, by its number. All have the same true counts.
  std::function<CountedCase(std::uint64_t set)> make;
  /// Sets are counted until they add up to about this many elements. At least one set is counted.
  std::uint64_t elements = 0;
  /// 0 for that of the usual sketches.
  unsigned precision = 0;
  /// The size at which the library's hashes or registers run out. A count is allowed to be off by
  /// its share of that.
  double capacity = HUGE_VAL;
};

Measurement measure_errors(CheckContext& context, const AccuracyTest& test);

/// Throws Mismatch if the bias or the spread at some size is out of bounds. Otherwise the check's
/// remark then gives the figures of all its tests that came nearest to their bounds.
void require_within_bounds(CheckContext& context, const AccuracyTest& test,
                           const Measurement& sizes);

inline void require_accuracy(CheckContext& context, const AccuracyTest& test) {
  require_within_bounds(context, test, measure_errors(context, test));
}

/// With few registers, the logarithm is nearer to a normal distribution than the relative error is.
/// Otherwise the two are the same.
double error_of_count(std::int64_t count, std::uint64_t truth);

/// The prefix of the elements of one set.
std::string prefix_of_set(const CheckContext& context, std::uint64_t set);

/// Sets that are counted at each of these sizes, as they grow.
AccuracyTest growing_sets(const CheckContext& context, const TrueSizes& sizes,
                          std::uint64_t elements, unsigned precision = 0);

/// Counts the sketch after it was merged into an empty one, and after a dump and a load, where the
/// target can. The sketch's last count must be the case's last.
void count_merged_and_loaded(const CheckContext& context, CountedCase& set, const std::string& key);

}  // namespace hllcheck::conformance
