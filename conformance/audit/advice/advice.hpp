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

/// The causes that a summary lists. One crash makes many server-level checks fail, each with a
/// cause of its own, so those are left out once the summary has that crash.
std::vector<std::span<const Finding>> bugs_in(std::span<const Finding> findings);

/// Describes the findings of one cause in plain words.
SummaryItem summary_of(std::span<const Finding> cause, const Upgrade& upgrade);

/// The PF commands of these findings. PFDEBUG counts only if it comes first.
std::vector<std::string> pf_commands_in(std::span<const Finding> findings);

/// Such as "the key visitors and 2 more", for findings about stored keys.
std::string keys_text(std::span<const Finding> cause);

/// Describes a published bug that was not tried, if the new version's number suggests that it has
/// it.
std::optional<SummaryItem> version_hint(const Advisory& advisory, const Upgrade& upgrade);

/// Such as "PFCOUNT of 30 dense keys costs 3.0 times as much (from 10 to 30 microseconds)".
std::string costs_sentence(std::span<const Cost> costs);

SummaryItem rollback_summary(const Upgrade& upgrade);

inline constexpr const char* kExpectCountsToJump =
    "Tell the people who use these counts that the numbers will jump slightly on the day of the "
    "upgrade, and adjust your alerts. No data is lost.";

inline Remedy advice_to_check_clients(const std::string& old_version) {
  return {"Check that your application does not rely on behaviour of " + old_version +
          " that changes in the new version. --verbose shows each change in detail."};
}

/// Puts each finding's permanent remedy before its stopgaps. `data` names the source of --data.
void add_remedies(Upgrade& upgrade, const std::string& data);

/// Whether the new version brings a crash, an ACL bypass or a wrong result that a client can
/// reach.
bool is_new_risk(const Finding& finding);

/// Whether it is a new risk that is no less than the worst that the upgrade fixes, or whether it
/// shows that the data cannot be moved.
bool forbids_the_upgrade(const Finding& finding, const Upgrade& upgrade);

/// The steps of an upgrade whose advice is decided, in order. They hold no stopgap.
std::vector<Item> steps_for(const Upgrade& upgrade);

/// The stopgaps for the old or the new version. The section is empty if it needs none.
Section stopgap_section(const Upgrade& upgrade, bool is_for_new);

}  // namespace hllcheck::conformance
