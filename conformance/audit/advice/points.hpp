// A move's findings in words that anyone can follow.
#pragma once

#include "conformance/audit/move/move.hpp"

namespace hllcheck {

/// For the findings of one cause.
Point point_of(std::span<const Finding> cause, const Move& move);

/// For a published fault that was not tried, and that the candidate's version suggests it has.
std::optional<Point> hinted_point(const Advisory& advisory, const Move& move);

/// "PFCOUNT of 30 keys takes 30 times as long."
std::string costs_sentence(std::span<const Cost> costs);

Point rollback_point(const Move& move);

}  // namespace hllcheck
