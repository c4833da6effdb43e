// The user's own values, on scratch copies of every version.
#pragma once

#include "conformance/audit/move/move.hpp"
#include "conformance/data/source/source.hpp"

namespace hllcheck {

/// Adds to each move all that a scan would find, a finding for each key that kills a version or is
/// treated differently, and a line of the verdict. No value's bytes go into a report. A source
/// is read only once, so `also_visit` gets each value too.
void audit_user_data(CaseRunner runner, const DataSource& source, const SourceOptions& options,
                     std::size_t most_keys, std::span<Move> moves, Progress& progress,
                     const std::function<void(const StoredValue&)>& also_visit);

}  // namespace hllcheck
