// From the findings and the gaps of an upgrade to advice.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

// From the findings and the gaps of an upgrade to advice.

/// What an audit covered, as far as its advice must say so.
struct Scope {
  std::string text;
  bool has_read_keys = false;
};

/// Gives a settled move its decision, and its report the first screen. `advisories` are the
/// new version's.
void decide(Upgrade& upgrade, std::span<const Advisory> advisories, const Scope& scope);

/// The place of the one to take: by advice, then by what stays open, then the newer release of a
/// line, then as they were given.
std::size_t best_of(std::span<const Upgrade> upgrades);

/// Adds the table of new versions to the best one's report.
void compare_new_versions(std::span<Upgrade> upgrades, std::size_t best);

// An upgrade's findings in words that anyone can follow.

/// For the findings of one cause.
Point point_of(std::span<const Finding> cause, const Upgrade& upgrade);

/// For a published bug that was not tried, and that the new version's version suggests it has.
std::optional<Point> hinted_point(const Advisory& advisory, const Upgrade& upgrade);

/// "PFCOUNT of 30 keys takes 30 times as long."
std::string costs_sentence(std::span<const Cost> costs);

Point rollback_point(const Upgrade& upgrade);

// What to do about each finding of an upgrade.

inline constexpr const char* kExpectAStep =
    "Tell whoever reads these counts to expect a step on the day of the move, and allow for it in "
    "alerts. Nothing is lost.";

inline Remedy checking_reliance(const std::string& old_version) {
  return {"Check whether your application relies on what " + old_version +
          " does where the two differ. The evidence shows each place."};
}

/// Puts the lasting remedy before the stopgaps that a finding has already. `data` names the user's
/// keys.
void add_remedies(Upgrade& upgrade, const std::string& data);

// What to do about an upgrade, in order.

/// Whether no preparation would make the upgrade safe.
bool forbids_the_upgrade(const Finding& finding, const Upgrade& upgrade);

/// For an upgrade that has its advice. Each remedy is given once.
std::vector<std::string> steps_for(const Upgrade& upgrade, bool has_read_keys);

}  // namespace hllcheck::conformance
