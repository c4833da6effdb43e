// The counts and the findings of a comparison. Their size does not depend on the number of keys.
#pragma once

#include "conformance/data/compare/difference.hpp"
#include "conformance/data/value/findings.hpp"
#include "harness/report/report.hpp"

namespace hllcheck {

/// One key, as both sides had it when it was last read.
struct KeyPair {
  Lookup old_side;
  Lookup new_side;
  KeyDifference difference;
  /// Another database in which NEW has a HyperLogLog of this name.
  std::optional<std::uint32_t> elsewhere;
};

class MoveTally {
 public:
  MoveTally(std::string old_name, std::string new_name, std::size_t most_keys)
      : old_name_(std::move(old_name)), new_name_(std::move(new_name)), findings_(most_keys) {}

  /// For a difference that is harmless.
  void count(const KeyDifference& difference);
  void add(const KeyPair& pair);

  [[nodiscard]] std::uint64_t findings() const { return findings_.total(); }
  /// The keys that were on both sides, and have nothing to act on.
  [[nodiscard]] std::uint64_t arrived() const { return arrived_; }
  [[nodiscard]] std::uint64_t of(Fate fate) const {
    return fates_.at(static_cast<std::size_t>(fate));
  }

  /// Adds the findings, the gaps, the notes, the counts and the table.
  void move_to(Report& report);

 private:
  void add_finding(const KeyPair& pair, const char* id, std::string before, std::string after,
                   std::vector<Remark> remarks = {});
  void add_value_finding(const KeyPair& pair);

  std::string old_name_;
  std::string new_name_;
  KeyFindings findings_;
  std::array<std::uint64_t, static_cast<std::size_t>(Fate::not_compared) + 1> fates_{};
  std::uint64_t arrived_ = 0;
  std::uint64_t unknown_expiries_ = 0;
  std::uint64_t wrong_caches_ = 0;
  std::string why_not_compared_;
};

}  // namespace hllcheck
