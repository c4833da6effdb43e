// The one place that decides whether an upgrade fixes a bug, keeps it or brings it.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

/// What was seen of a bug on one version. It is `absent` only if it was looked for there.
enum class Presence { present, absent, unknown };

struct Presences {
  Presence old_version = Presence::unknown;
  Presence new_version = Presence::unknown;
};

inline constexpr Presences kOnBoth{Presence::present, Presence::present};
inline constexpr Presences kOnNewAlone{Presence::absent, Presence::present};
/// The two differ, and neither is shown to be to blame.
inline constexpr Presences kOnNeither{Presence::absent, Presence::absent};

/// For a bug that was seen on one side, from what is known of the other.
Presences seen_on(bool is_new, Presence on_the_other);

/// For one check on two versions: whether it fails in the same way on both. In a scenario, one bug
/// may crash a server at any of several commands.
bool fail_alike(const Finding& one, const Finding& other);

/// Nothing if the old version has it, and nothing is known of the new version.
std::optional<Change> change_of(Presences presences);

/// Adds it to the findings, with its change and the severity that follows. What is harmless and on
/// both is a quirk, and what the upgrade cannot be said to touch is a warning.
void record_finding(Upgrade& upgrade, Finding finding, Presences presences);

}  // namespace hllcheck::conformance
