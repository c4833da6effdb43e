// The user's own values, on scratch copies of both versions.
#pragma once

#include "conformance/scan/source.hpp"
#include "harness/run/bench.hpp"

namespace hllcheck {

/// Adds a finding for each key whose count or acceptance changes, and a line of the verdict. It
/// says whether all the data was read. No value's bytes go into the report.
bool audit_user_data(Bench bench, const DataSource& source, const SourceOptions& options,
                     std::size_t most_keys, Report& report, Progress& progress);

}  // namespace hllcheck
