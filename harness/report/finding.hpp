// From evidence to a finding, in words.
#pragma once

#include "harness/report/report.hpp"
#include "harness/run/investigate.hpp"

namespace hllcheck {

/// Its severity is that of a fault in the target that was compared.
Finding make_finding(const Evidence& evidence, std::span<const Subject> subjects);

TargetReport describe_target(const Subject& subject);

/// Whether it shows that counts, stored values or replies differ for data that PF commands made.
bool touches_valid_data(const Signature& signature);

}  // namespace hllcheck
