// The sums of a scan. Their size does not depend on the number of keys.
#pragma once

#include <map>

#include "conformance/scan/diagnosis.hpp"
#include "harness/report/json.hpp"

namespace hllcheck {

class Summary {
 public:
  /// With `older`, it also follows how far counts move from that estimator to today's.
  Summary(std::uint64_t sparse_limit, std::optional<hll::Estimator> older, std::size_t most_moves)
      : sparse_limit_(sparse_limit), older_(older), most_moves_(most_moves) {}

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
  struct Move {
    std::string key;
    std::uint32_t database = 0;
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  void follow_move(const StoredValue& stored, const hll::Histogram& counts, std::int64_t count);
  [[nodiscard]] std::vector<std::pair<std::string, Sum>> largest_prefixes() const;

  std::uint64_t sparse_limit_;
  std::optional<hll::Estimator> older_;
  std::size_t most_moves_;

  std::uint64_t keys_ = 0;
  std::map<std::string, Sum> by_encoding_;
  std::map<std::string, Sum> by_prefix_;
  /// By the number of digits of the count; 0 for a count of 0.
  std::map<std::size_t, std::uint64_t> by_magnitude_;
  std::uint64_t without_expiry_ = 0;
  std::uint64_t unknown_expiry_ = 0;
  std::uint64_t near_promotion_ = 0;
  std::uint64_t older_counts_ = 0;
  std::uint64_t moved_ = 0;
  /// By percent, largest first.
  std::multimap<double, Move, std::greater<>> moves_;
};

}  // namespace hllcheck
