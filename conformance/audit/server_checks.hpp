// The server-level requirements, on both sides of an audit.
#pragma once

#include "harness/report/report.hpp"
#include "harness/run/bench.hpp"

namespace hllcheck {

/// The findings, quirks and gaps, and one line of the verdict.
Report compare_server_checks(const Bench& bench, std::uint64_t seed);

}  // namespace hllcheck
