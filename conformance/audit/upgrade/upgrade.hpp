// All that an audit learns about the upgrade to one new version.
#pragma once

#include "conformance/audit/upgrade/count_shift.hpp"

namespace hllcheck::conformance {

/// The indexes of the old and the new version among an upgrade's subjects.
inline constexpr std::size_t kFrom = 0;
inline constexpr std::size_t kTo = 1;

/// The results of one migration method.
struct Migration {
  std::string id;
  std::string title;
  Result forward = Result::not_tested;
  Result back = Result::not_tested;
};

/// One side of an upgrade.
struct Version {
  /// The name of its target.
  std::string name;
  /// What sentences call it.
  std::string role;
  /// The version that it reports. This gives only hints, and decides nothing.
  std::string release;
};

/// What was seen of a bug or a difference. It is `absent` only if it was looked for.
enum class Presence { present, absent, unknown };

/// A line of the verdict. Something is "unchanged" only if the comparison `is_complete`.
inline Answer answer_of(std::string key, std::string question, bool differs, bool is_complete,
                        std::string basis = "") {
  const std::size_t at = differs ? 1 : (is_complete ? 0 : 2);
  return {std::move(key), std::move(question), std::array{"unchanged", "changed", "unknown"}.at(at),
          std::move(basis), std::array{Tone::good, Tone::bad, Tone::warn}.at(at)};
}

/// The two versions differ, and neither is to blame.
inline bool is_by_design(const Finding& finding) {
  return finding.change == Change::changes && finding.targets.empty() && finding.evidence.confirmed;
}

/// Best first.
enum class Advice { upgrade, prepare_first, unknown, hold };

inline std::string_view name(Advice advice) {
  return std::array{"upgrade", "prepare-first", "unknown", "hold"}.at(
      static_cast<std::size_t>(advice));
}

/// One line of a report's summary, for a reader who does not know the HyperLogLog format.
struct SummaryItem {
  /// A few words, for a table.
  std::string label;
  std::string sentence;
  Tone tone = Tone::plain;
};

struct Decision {
  Advice advice = Advice::unknown;
  std::vector<Words> reasons;
  std::vector<SummaryItem> exposed_today;
  std::vector<SummaryItem> closes;
  std::vector<SummaryItem> brings;
  std::vector<SummaryItem> stays_open;
  SummaryItem rollback;
};

struct Upgrade {
  Version old_version;
  Version new_version;
  Report report{"audit"};
  /// It passes once counts of the two versions have been compared. No advice to upgrade is given
  /// without that.
  Outcome comparison = Outcome::error("no case was run");
  std::vector<Migration> migrations;
  /// The old version failed as a replica of the new version.
  bool cannot_replicate_back = false;
  /// How far counts change: for generated sets, and for the user's own keys.
  CountShifts shifts;
  CountShifts own_shifts;
  bool own_key_crashes_new = false;
  bool has_tried_keys = false;
  /// Whether the same elements give different counts, and different stored values.
  Presence count_changes = Presence::unknown;
  Presence value_changes = Presence::unknown;
  /// How many commands of the user's traffic were compared, if none of them differed.
  std::uint64_t matching_commands = 0;
  /// Costs that fell beyond their bounds, with the largest fall first.
  std::vector<Cost> gains;
  /// Costs that rose beyond their bounds, with the largest rise first.
  std::vector<Cost> losses;
  /// What the user should see without --verbose, although it is neither a finding nor a gap.
  std::vector<std::string> asides;
  Decision decision;

  [[nodiscard]] const Version& version(bool is_new) const {
    return is_new ? new_version : old_version;
  }

  /// The titles of the migration methods that have this result, forwards or back. A method that is
  /// not supported counts as not tested.
  [[nodiscard]] std::vector<std::string> methods_that(Result result, bool is_forward) const {
    const auto has_it = [&](const Migration& one) {
      const Result its = is_forward ? one.forward : one.back;
      return (its > Result::failed ? Result::not_tested : its) == result;
    };
    return mapped(filtered(migrations, has_it), &Migration::title);
  }
};

inline bool is_critical(const Finding& finding) { return finding.severity == Severity::critical; }

inline bool is_reachable(const Finding& finding) {
  return !finding.needs || finding.needs->is_reachable;
}

inline bool has_stopgap(const Finding& finding) {
  return std::ranges::any_of(finding.remedies,
                             [](const Remedy& one) { return one.stopgap.has_value(); });
}

/// --fail-on affects the status, but not the advice.
inline bool needs_action(const Finding& finding) { return is_to_act_on(finding, Severity::low); }

// change.cpp is the one place that decides whether an upgrade fixes a bug, keeps it or brings it.

struct Presences {
  Presence old_version = Presence::unknown;
  Presence new_version = Presence::unknown;
};

inline constexpr Presences kOnBoth{Presence::present, Presence::present};
inline constexpr Presences kOnNewOnly{Presence::absent, Presence::present};
/// The two differ, and neither is shown to be to blame.
inline constexpr Presences kOnNeither{Presence::absent, Presence::absent};

/// The presences of a bug that was seen on one version, given what is known of the other.
Presences seen_on(bool is_new, Presence on_other);

/// For one check on two versions: whether it fails in the same way on both. In a scenario, one bug
/// may crash a server at any of several commands.
bool fail_alike(const Finding& one, const Finding& other);

/// Returns nothing if the old version has the bug, and nothing is known of the new version.
std::optional<Change> change_of(Presences presences);

/// Adds a finding, with its change and the severity that follows. A harmless one on both versions
/// becomes a quirk. One on which the upgrade's effect is unknown becomes a warning.
void record_finding(Upgrade& upgrade, Finding finding, Presences presences);

}  // namespace hllcheck::conformance
