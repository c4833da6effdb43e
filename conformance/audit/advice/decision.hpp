// From the findings and the gaps of a move to advice.
#pragma once

#include "conformance/audit/move/move.hpp"

namespace hllcheck {

/// What an audit covered, as far as its advice must say so.
struct Scope {
  std::string text;
  bool has_read_keys = false;
};

/// Gives a settled move its decision, and its report the first screen. `advisories` are the
/// candidate's.
void decide(Move& move, std::span<const Advisory> advisories, const Scope& scope);

/// The place of the one to take: by advice, then by what stays open, then the newer release of a
/// line, then as they were given.
std::size_t best_of(std::span<const Move> moves);

/// Adds the table of candidates to the best one's report.
void compare_candidates(std::span<Move> moves, std::size_t best);

}  // namespace hllcheck
