// Which of my stored values are damaged or dangerous?
#pragma once

#include "conformance/data/source/source.hpp"
#include "conformance/data/value/findings.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"
#include "hll/estimate.hpp"

namespace hllcheck::conformance {

struct ScanOptions {
  std::vector<std::string> names;
  SourceOptions source;
  /// Where to write a script that mends what can be mended, if anywhere.
  std::string repair;
  /// Patterns for keys that must be HyperLogLogs.
  std::vector<std::string> expected;
  std::optional<hll::Estimator> from_estimator;
  /// A value's bytes can reveal who is in the set.
  bool shows_values = false;
  std::size_t most_keys = kDefaultKeysListed;
};

struct Scan {
  Report report;
  Json json;
};

Scan scan(const ScanOptions& options, const Baseline& baseline, Progress& progress);
void print_scan(Page& page, const Report& report);

}  // namespace hllcheck::conformance
