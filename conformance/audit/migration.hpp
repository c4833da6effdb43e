// Whether data gets from FROM to TO and back, found by really moving it.
#pragma once

#include "harness/report/json.hpp"
#include "harness/run/bench.hpp"

namespace hllcheck {

/// The table, two lines of the verdict, a finding for each way that fails forwards, and a warning
/// for each that fails backwards.
Report try_migration(const Bench& bench, std::uint64_t seed);

/// The table of a report, for programs.
Json migration_json(const Report& report);

}  // namespace hllcheck
