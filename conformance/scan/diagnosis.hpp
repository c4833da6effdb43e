// What is wrong with one stored value. No finding holds any of its bytes.
#pragma once

#include "conformance/scan/reader.hpp"
#include "hll/hll.hpp"

namespace hllcheck {

/// From the first 16 bytes: a HyperLogLog, a damaged one, or one that was turned into text.
bool starts_like_a_value(std::string_view start);

struct Diagnosis {
  std::vector<Finding> findings;
  /// Of a valid value.
  std::optional<hll::Encoding> encoding;
  hll::Histogram counts{};
  /// Its fresh cached count is what an older estimator gives.
  bool has_older_count = false;
};

Diagnosis diagnose(const StoredValue& stored);

}  // namespace hllcheck
