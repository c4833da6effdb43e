// Did every HyperLogLog survive the move?
#pragma once

#include "conformance/data/compare/difference.hpp"
#include "conformance/data/source/source.hpp"
#include "conformance/data/value/key_findings.hpp"
#include "harness/report/json.hpp"

namespace hllcheck::conformance {

struct CompareOptions {
  std::string old_name;
  /// Together they are the new side.
  std::vector<std::string> new_names;
  SourceOptions source;
  /// Each is OLD=NEW.
  std::vector<std::string> renames;
  /// In milliseconds.
  std::int64_t expiry_tolerance = kDefaultExpiryTolerance;
  /// Where to write a script that brings back what was lost, if anywhere.
  std::string repair;
  std::size_t most_keys = kDefaultKeysListed;
};

struct MoveReport {
  Report report;
  Json json;
};

MoveReport compare(const CompareOptions& options, const Baseline& baseline, Progress& progress);
void print_comparison(Page& page, const Report& report);

}  // namespace hllcheck::conformance
