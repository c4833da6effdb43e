// Which of my stored values are damaged or dangerous?
#pragma once

#include "conformance/data/source/open_source.hpp"
#include "harness/report/page.hpp"
#include "hll/estimate.hpp"

namespace hllcheck::conformance {

struct ScanOptions : DataOptions {
  std::vector<std::string> names;
  /// Patterns for keys that must be HyperLogLogs.
  std::vector<std::string> expected;
  std::optional<hll::Estimator> from_estimator;
  /// In seconds.
  std::optional<double> most_age;
  std::uint64_t fewest_keys = 0;
  /// A value's bytes can reveal who is in the set.
  bool shows_values = false;
};

DataReport scan(const ScanOptions& options, const Baseline& baseline);
void print_scan(Page& page, const Report& report);

}  // namespace hllcheck::conformance
