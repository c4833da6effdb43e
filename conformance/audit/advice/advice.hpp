// From the findings and the gaps of an upgrade to advice.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {

/// Makes the decision for an upgrade whose report is settled, and writes the report's summary.
/// `advisories` are those of the new version.
void decide(Upgrade& upgrade, std::span<const Advisory> advisories);

/// The index of the upgrade to recommend. They are ranked by advice, then by the bugs that stay
/// open, then by the newer release of a line, and then by their order.
std::size_t best_of(std::span<const Upgrade> upgrades);

/// Adds the table of new versions, under these names, to a copy of the best one's report.
void compare_new_versions(std::span<const Upgrade> upgrades, std::span<const std::string> names,
                          std::size_t best, Report& report);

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

/// Puts each finding's permanent remedy before its stopgaps. `data` names the source of --data.
void add_remedies(Upgrade& upgrade, const std::string& data);

/// Whether the new version brings a crash, a way past an ACL or a wrong result that a client can
/// reach.
bool is_new_risk(const Finding& finding);

/// Whether it is a new risk that is no less than the worst that the upgrade fixes, or whether it
/// shows that the data cannot be moved.
bool forbids_the_upgrade(const Finding& finding, const Upgrade& upgrade);

/// The steps of an upgrade whose advice is decided, in order. They hold no stopgap.
std::vector<std::string> steps_for(const Upgrade& upgrade);

/// The stopgaps for the old or the new version. The section is empty if it needs none.
Section stopgap_section(const Upgrade& upgrade, bool is_for_new);

}  // namespace hllcheck::conformance
