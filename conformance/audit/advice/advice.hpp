// From the findings and the gaps of an upgrade to advice.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

// From the findings and the gaps of a move to advice.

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

// A move's findings in words that anyone can follow.

/// For the findings of one cause.
Point point_of(std::span<const Finding> cause, const Move& move);

/// For a published bug that was not tried, and that the candidate's version suggests it has.
std::optional<Point> hinted_point(const Advisory& advisory, const Move& move);

/// "PFCOUNT of 30 keys takes 30 times as long."
std::string costs_sentence(std::span<const Cost> costs);

Point rollback_point(const Move& move);

// What to do about each finding of a move.

inline constexpr const char* kExpectAStep =
    "Tell whoever reads these counts to expect a step on the day of the move, and allow for it in "
    "alerts. Nothing is lost.";

inline Remedy checking_reliance(const std::string& today) {
  return {"Check whether your application relies on what " + today +
          " does where the two differ. The evidence shows each place."};
}

/// Puts the lasting remedy before the stopgaps that a finding has already. `data` names the user's
/// keys.
void add_remedies(Move& move, const std::string& data);

// What to do about a move, in order.

/// Whether no preparation would make the move safe.
bool forbids_the_move(const Finding& finding, const Move& move);

/// For a move that has its advice. Each remedy is given once.
std::vector<std::string> steps_for(const Move& move, bool has_read_keys);

}  // namespace hllcheck::conformance
