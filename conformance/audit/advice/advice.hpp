// From the findings and the gaps of an upgrade to advice.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

/// Makes the decision for an upgrade whose report is settled, and writes the report's summary.
/// `advisories` are those of the new version.
void decide(Upgrade& upgrade, std::span<const Advisory> advisories, bool has_read_keys);

/// The index of the upgrade to recommend. They are ranked by advice, then by the bugs that stay
/// open, then by the newer release of a line, and then by their order.
std::size_t best_of(std::span<const Upgrade> upgrades);

/// Adds the table of new versions to the best one's report.
void compare_new_versions(std::span<Upgrade> upgrades, std::size_t best);

/// Describes the findings of one cause in plain words.
SummaryItem summary_of(std::span<const Finding> cause, const Upgrade& upgrade);

/// Describes a published bug that was not tried, if the new version's number suggests that it has
/// it.
std::optional<SummaryItem> version_hint(const Advisory& advisory, const Upgrade& upgrade);

/// Such as "PFCOUNT of 30 dense keys costs 3.0 times as much (10 to 30 microseconds)".
std::string costs_sentence(std::span<const Cost> costs);

SummaryItem rollback_summary(const Upgrade& upgrade);

inline constexpr const char* kExpectCountsToJump =
    "Tell whoever reads these counts to expect a step on the day of the move, and allow for it in "
    "alerts. Nothing is lost.";

inline Remedy advice_to_check_clients(const std::string& old_version) {
  return {"Check whether your application relies on what " + old_version +
          " does where the two differ. The evidence shows each place."};
}

/// Puts each finding's permanent remedy before its workarounds. `data` names the source of --data.
void add_remedies(Upgrade& upgrade, const std::string& data);

/// Whether no preparation would make the upgrade safe.
bool forbids_the_upgrade(const Finding& finding, const Upgrade& upgrade);

/// What to do, in order, for an upgrade whose advice is decided. Each remedy appears once.
std::vector<std::string> steps_for(const Upgrade& upgrade, bool has_read_keys);

}  // namespace hllcheck::conformance
