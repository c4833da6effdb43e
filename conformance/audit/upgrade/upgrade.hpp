// All that an audit learns about moving to one new version.
#pragma once

#include "conformance/audit/upgrade/count_shift.hpp"
#include "harness/report/report.hpp"

namespace hllcheck::conformance {

/// The place of the old version among an audit's subjects. The new versions follow.
inline constexpr std::size_t kFrom = 0;

/// One way of moving the data.
struct Migration {
  std::string id;
  std::string title;
  Result forward = Result::not_tested;
  Result back = Result::not_tested;
};

/// One side of an upgrade.
struct Version {
  /// Of its target.
  std::string name;
  /// What sentences call it.
  std::string role;
  /// What it says it is. It gives hints, and decides nothing.
  std::string release;
};

/// Whether something differs between the two versions.
enum class Sameness { unchanged, changed, unknown };

inline Answer answer_of(std::string key, std::string question, Sameness sameness,
                        std::string basis = "") {
  const auto at = static_cast<std::size_t>(sameness);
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

/// One cause, for someone who has never seen an opcode.
struct Point {
  /// A few words, for a table.
  std::string label;
  std::string sentence;
  Tone tone = Tone::plain;
};

struct Decision {
  Advice advice = Advice::unknown;
  std::vector<Words> reasons;
  /// What to do, in order.
  std::vector<std::string> steps;
  std::vector<Point> exposed_today;
  std::vector<Point> closes;
  std::vector<Point> brings;
  std::vector<Point> stays_open;
  Point rollback;
};

struct Upgrade {
  /// The new version's place among the subjects.
  std::size_t to = 1;
  Version old_version;
  Version new_version;
  Report report{"audit"};
  /// It passes once counts of the two versions have been compared. No advice to upgrade is given
  /// without that.
  Outcome comparison = Outcome::error("no case was run");
  std::vector<Migration> migrations;
  /// The old version failed as a replica of the new version.
  bool cannot_replicate_back = false;
  /// Of generated sets, if counts change, and of the user's own keys.
  CountShifts shifts;
  CountShifts own_shifts;
  bool own_key_crashes_new = false;
  /// Of a user's traffic, if all of it came out the same.
  std::uint64_t commands_alike = 0;
  /// Costs that fell by as much as would make a finding of a rise, largest first.
  std::vector<Cost> gains;
  /// Those that did rise so, worst first.
  std::vector<Cost> losses;
  Decision decision;

  /// The titles of the ways that have this result, forwards or back.
  [[nodiscard]] std::vector<std::string> ways_that(Result result, bool is_forward) const {
    std::vector<std::string> titles;
    for (const Migration& migration : migrations) {
      if (std::min(is_forward ? migration.forward : migration.back, Result::not_supported) ==
          std::min(result, Result::not_supported)) {
        titles.push_back(migration.title);
      }
    }
    return titles;
  }
};

inline bool is_in_reach(const Finding& finding) {
  return !finding.needs || finding.needs->is_reachable;
}

/// The advice does not bend to --fail-on.
inline bool needs_action(const Finding& finding) { return is_to_act_on(finding, Severity::low); }

}  // namespace hllcheck::conformance
