// What is in a value, or what is wrong with it.
#pragma once

#include "conformance/data/explain/value_file.hpp"
#include "harness/report/json.hpp"
#include "harness/report/page.hpp"
#include "hll/estimate.hpp"
#include "hll/value.hpp"

namespace hllcheck::conformance {

struct Explanation {
  ValueFile file;
  hll::Estimator estimator = hll::Estimator::ertl;
  /// Set if the header can be read, even if the body is damaged.
  std::optional<hll::Header> header;
  /// Where parsing stops, for a value that does not parse.
  std::optional<hll::Error> damage;
  /// Set only for a valid value.
  std::optional<hll::Histogram> histogram;
  /// The verdict, the findings that a scan would have, and remarks.
  Report report{"explain"};
};

Explanation explain(ValueFile file, hll::Estimator estimator);

Json to_json(const Explanation& explanation);

/// Without `all_opcodes`, a long list shows only its start, or the part around the damage.
void print_explanation(Page& page, const Explanation& explanation, bool all_opcodes);

}  // namespace hllcheck::conformance
