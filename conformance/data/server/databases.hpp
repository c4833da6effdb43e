// Which databases a node has, and whether it has all of its primary's data.
#pragma once

#include "conformance/data/server/session.hpp"
#include "conformance/data/value/reading.hpp"

namespace hllcheck::conformance {

/// Those that may hold keys. What cannot be found out is added to `gaps`.
std::vector<std::uint32_t> databases_of(Session& session, std::vector<Gap>& gaps);

/// Nothing for a primary, and for a replica that is known to be in step.
std::optional<Gap> replication_gap(Session& session);

}  // namespace hllcheck::conformance
