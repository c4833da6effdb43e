// All that an audit learns about moving to one candidate.
#pragma once

#include "conformance/audit/count_shift.hpp"
#include "harness/report/report.hpp"

namespace hllcheck {

/// The place of today's version among an audit's subjects. The candidates follow.
inline constexpr std::size_t kFrom = 0;

/// One way of moving the data.
struct Migration {
  std::string id;
  std::string title;
  Result forward = Result::not_tested;
  Result back = Result::not_tested;
};

/// Whether something differs between the two versions.
enum class Sameness { unchanged, changed, unknown };

inline Answer answer_of(std::string key, std::string question, Sameness sameness,
                        std::string basis = "") {
  const auto at = static_cast<std::size_t>(sameness);
  return {std::move(key), std::move(question), std::array{"unchanged", "changed", "unknown"}.at(at),
          std::move(basis), std::array{Tone::good, Tone::bad, Tone::warn}.at(at)};
}

/// The two versions differ, and neither is at fault.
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
  std::vector<Remedy> remedies;
};

struct Decision {
  Advice advice = Advice::unknown;
  std::vector<Words> reasons;
  std::vector<Point> exposed_today;
  std::vector<Point> closes;
  std::vector<Point> brings;
  std::vector<Point> stays_open;
  Point rollback;
};

struct Move {
  /// The candidate's place among the subjects.
  std::size_t to = 1;
  Report report{"audit"};
  std::vector<Migration> migrations;
  /// Of generated sets, if counts change, and of the user's own keys.
  CountShifts shifts;
  CountShifts own_shifts;
  Decision decision;
};

}  // namespace hllcheck
