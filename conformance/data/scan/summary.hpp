// The totals of a scan. The memory that they need does not depend on the number of keys.
#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "conformance/data/value/diagnosis.hpp"
#include "harness/report/json.hpp"
#include "hll/editor.hpp"

namespace hllcheck::conformance {

class Summary {
 public:
  /// With `older`, it also tracks how counts change from that estimator to the current one.
  Summary(std::optional<hll::Estimator> older, std::size_t most_changes)
      : older_(older), most_changes_(most_changes) {}

  /// Sets the sparse limit for the keys that follow. Without one, Redis's default is assumed.
  void start_source(std::optional<std::uint64_t> sparse_limit);
  void add(const StoredValue& stored, const Diagnosis& diagnosis);

  [[nodiscard]] std::uint64_t keys() const { return keys_; }

  /// Adds the tables, notes and counts.
  void describe(Report& report) const;
  void describe(Json& json) const;

 private:
  struct Sum {
    std::uint64_t keys = 0;
    std::uint64_t bytes = 0;
  };
  using NamedSums = std::vector<std::pair<std::string, Sum>>;
  struct CountChange {
    std::string key;
    std::uint32_t database = 0;
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  void track_estimate_change(const StoredValue& stored, const hll::Histogram& counts,
                             std::int64_t count);
  [[nodiscard]] NamedSums encodings() const;
  [[nodiscard]] NamedSums largest_prefixes(std::size_t most) const;

  std::uint64_t sparse_limit_ = hll::kDefaultSparseLimit;
  std::set<std::uint64_t> sparse_limits_;
  bool guesses_sparse_limit_ = false;
  std::optional<hll::Estimator> older_;
  std::size_t most_changes_;

  std::uint64_t keys_ = 0;
  /// Damaged values are counted under the empty key.
  std::map<std::optional<hll::Encoding>, Sum> by_encoding_;
  /// The prefix has its colon. It is empty for keys without one.
  std::unordered_map<std::string, Sum> by_prefix_;
  Sum other_prefixes_;
  /// By the number of digits of the count; 0 for a count of 0.
  std::map<std::size_t, std::uint64_t> by_magnitude_;
  std::uint64_t without_expiry_ = 0;
  std::uint64_t expired_ = 0;
  std::uint64_t unknown_expiry_ = 0;
  std::uint64_t near_promotion_ = 0;
  std::uint64_t older_counts_ = 0;
  std::uint64_t changed_ = 0;
  /// By percent, largest first.
  std::multimap<double, CountChange, std::greater<>> changes_;
};

}  // namespace hllcheck::conformance
