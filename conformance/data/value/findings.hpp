// A diagnosis as findings. None holds any of the value's bytes.
#pragma once

#include "conformance/data/value/diagnosis.hpp"
#include "conformance/data/value/key_findings.hpp"

namespace hllcheck::conformance {

/// One for each problem, with no key.
std::vector<Finding> findings_of(const Diagnosis& diagnosis);

/// Names the key, where it is, and whether it has expired. A node that is the `source` itself goes
/// without saying, unless there are `several_sources`.
void place_finding(Finding& finding, const StoredValue& stored, const std::string& source,
                   bool several_sources = false);

}  // namespace hllcheck::conformance
