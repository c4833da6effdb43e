// The counts and the findings of a comparison.
#pragma once

#include "conformance/data/compare/compare.hpp"
#include "conformance/data/compare/sides.hpp"
#include "conformance/data/repair/repair_script.hpp"

namespace hllcheck::conformance {

/// One key, as both sides had it when it was last read.
struct KeyPair {
  Lookup old_side;
  Lookup new_side;
  Source* new_source = nullptr;
  KeyDifference difference;
  /// A different database in which NEW has a key of this name.
  std::optional<std::uint32_t> elsewhere;
};

class ComparisonTally {
 public:
  /// It also writes the repair script, if there is to be one. Throws InputError.
  ComparisonTally(const ComparedSide& old_side, const ComparedSide& new_side,
                  const CompareOptions& options, const Baseline& baseline);

  /// Counts a difference that needs no finding.
  void count(const KeyDifference& difference);
  void add(const KeyPair& pair);
  /// Reports a key that was counted as arrived, but that the new server refuses or miscounts.
  void add_uncounted(const std::string& new_name, const Lookup& lookup);

  /// The number of findings, including those that the baseline lists.
  [[nodiscard]] std::uint64_t findings() const { return findings_.added(); }
  /// The keys whose registers are all in NEW.
  [[nodiscard]] std::uint64_t arrived() const { return arrived_; }
  /// The keys of OLD that cause no finding, but have no equal copy in NEW either.
  [[nodiscard]] std::uint64_t unmatched() const {
    return of(KeyStatus::expired) + of(KeyStatus::deleted) + damaged_and_unmatched_;
  }
  [[nodiscard]] std::uint64_t by_count() const { return by_count_; }
  [[nodiscard]] std::uint64_t of(KeyStatus status) const {
    return statuses_.at(static_cast<std::size_t>(status));
  }

  /// The name of the second repair script, or nothing if none was needed.
  [[nodiscard]] std::string script_for_missing_keys() const {
    return script_for_missing_ ? script_for_missing_->path().string() : "";
  }

  /// Adds the findings, the gaps, the notes, the counts and the table, and settles the report.
  KeyFindings::Totals move_to(Report& report);

 private:
  void add_finding(const KeyPair& pair, const KeyFindingKind& kind, std::string before,
                   std::string after, std::vector<Remark> remarks = {});
  void record(Finding finding, const StoredValue& stored);
  void add_value_finding(const KeyPair& pair);
  void add_to_script(const KeyPair& pair);
  void add_table(Report& report) const;
  void warn_of_growth(Report& report) const;

  std::string old_name_;
  const ComparedSide& new_;
  const CompareOptions& options_;
  KeyFindings findings_;
  std::optional<RepairScript> script_;
  /// A line for a missing key creates the key on whichever server runs it. So if NEW has shards,
  /// those lines go into this separate script.
  std::optional<RepairScript> script_for_missing_;
  std::array<std::uint64_t, static_cast<std::size_t>(KeyStatus::not_compared) + 1> statuses_{};
  std::array<std::uint64_t, static_cast<std::size_t>(ExpiryChange::unknown) + 1> expiries_{};
  std::uint64_t arrived_ = 0;
  std::uint64_t uncounted_ = 0;
  /// The total size of the keys that both sides hold as HyperLogLogs.
  std::uint64_t old_bytes_ = 0;
  std::uint64_t new_bytes_ = 0;
  std::uint64_t by_count_ = 0;
  std::uint64_t damaged_and_unmatched_ = 0;
  std::string why_not_compared_;
};

}  // namespace hllcheck::conformance
