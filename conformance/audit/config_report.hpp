// What a report says of the user's configuration.
#pragma once

#include "conformance/audit/config/configuration.hpp"
#include "conformance/audit/move/move.hpp"

namespace hllcheck {

/// Adds what was kept and dropped, and a finding for each directive that only the candidate
/// refuses.
void report_configuration(const Configuration& configuration, std::span<const Subject> subjects,
                          Move& move);

Json configuration_json(const Configuration& configuration);

}  // namespace hllcheck
