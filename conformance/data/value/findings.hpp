// Findings about the user's keys. None of them holds any of a value's bytes.
#pragma once

#include <deque>
#include <map>
#include <unordered_set>

#include "conformance/data/value/diagnosis.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::conformance {

inline constexpr bool kNoRepair = false;

/// What all findings of one id have in common.
struct KeyFindingKind {
  const char* id;
  Severity severity;
  const char* title;
  const char* remedy;
  bool has_repair = true;

  [[nodiscard]] Finding finding(Side expected, Side actual) const;
};

/// One finding for each problem. It names no key yet.
std::vector<Finding> findings_of(const Diagnosis& diagnosis);

/// Adds the key, its node and whether it has expired. The node is not shown if it is the `source`
/// itself, unless there are `several_sources`.
void place_finding(Finding& finding, const StoredValue& stored, const std::string& source,
                   bool several_sources = false);

inline constexpr std::size_t kDefaultKeysListed = 1000;

/// Collects findings about keys, of which there may be too many to hold in memory.
class KeyFindings {
 public:
  /// Keeps each listed finding in full, for a command that goes on to work on them.
  explicit KeyFindings(std::size_t most_of_each_id) : most_(most_of_each_id) {}
  /// For a command that only reports them. The baseline is applied before the list is truncated,
  /// so that known keys cannot hide a new one.
  KeyFindings(std::size_t most_of_each_id, const Baseline& baseline)
      : most_(most_of_each_id), baseline_(&baseline) {}

  /// SCAN may name a key twice; it counts once for its `node`.
  void add(Finding finding, const std::string& node = "");

  /// The number of findings added, including those that the baseline lists.
  [[nodiscard]] std::uint64_t added() const { return added_; }

  struct Totals {
    std::uint64_t unknown = 0;
    std::uint64_t known = 0;
  };
  /// Adds the findings, and a note for each id that has more. With a baseline, it settles
  /// `results`.
  Totals move_to(Results& results);

 private:
  /// The fields in which a finding differs from others of the same id and severity.
  struct Brief {
    KeyPlace key;
    std::string target;
    Side expected;
    Side actual;
    std::vector<Remark> remarks;
    std::shared_ptr<const Case> shown_by;
  };
  struct Group {
    std::vector<Finding> whole;
    std::deque<Brief> briefs;
  };
  struct List {
    std::map<std::pair<std::string, Severity>, Group> groups;
    std::map<std::string, std::uint64_t> totals;
  };

  void apply_baseline();
  void list(Finding finding, List& into) const;
  static std::uint64_t hand_over(List& from, std::vector<Finding>& whole,
                                 std::vector<MoreFindings>& more);

  std::size_t most_;
  const Baseline* baseline_ = nullptr;
  std::uint64_t added_ = 0;
  std::unordered_set<std::size_t> seen_;
  std::vector<Finding> pending_;
  List unknown_;
  List known_;
};

}  // namespace hllcheck::conformance
