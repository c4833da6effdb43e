// From the findings and the gaps of a move to advice.
#pragma once

#include "conformance/audit/move.hpp"

namespace hllcheck {

/// Gives a settled move its decision, and its report the first screen.
void decide(Move& move, std::span<const Subject> subjects, const std::string& scope);

/// The place of the one to take: by advice, then by what stays open, then as they were given.
std::size_t best_of(std::span<const Move> moves);

/// Adds the table of candidates to the best one's report.
void compare_candidates(std::span<Move> moves, std::size_t best, std::span<const Subject> subjects);

}  // namespace hllcheck
