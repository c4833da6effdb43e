// A move's findings in words that anyone can follow.
#pragma once

#include "conformance/audit/move.hpp"

namespace hllcheck {

/// For the findings of one cause.
Point point_of(std::span<const Finding> cause, const Move& move);

Point rollback_point(const Move& move, const std::string& from);

}  // namespace hllcheck
