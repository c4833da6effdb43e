// The one place that decides whether a move fixes a bug, keeps it or brings it.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

/// What was seen of a bug on one version. It is `absent` only if it was looked for there.
enum class Presence { present, absent, unknown };

struct Presences {
  Presence today = Presence::unknown;
  Presence candidate = Presence::unknown;
};

inline constexpr Presences kOnBoth{Presence::present, Presence::present};
inline constexpr Presences kOnCandidateAlone{Presence::absent, Presence::present};
/// The two differ, and neither is shown to be to blame.
inline constexpr Presences kOnNeither{Presence::absent, Presence::absent};

/// For a bug that was seen on one side, from what is known of the other.
Presences seen_on(bool is_candidate, Presence on_the_other);

/// One bug may kill a server by several signals, and in several commands of one check.
bool is_same_bug(const Signature& one, const Signature& other);

/// Nothing if today's version has it, and nothing is known of the candidate.
std::optional<Change> change_of(Presences presences);

/// Adds it to the findings, with its change and the severity that follows. What is harmless and on
/// both is a quirk, and what the move cannot be said to touch is a warning.
void record_finding(Move& move, Finding finding, Presences presences);

}  // namespace hllcheck::conformance
