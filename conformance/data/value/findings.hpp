// A diagnosis as findings. None holds any of the value's bytes.
#pragma once

#include <map>
#include <set>

#include "conformance/data/value/diagnosis.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck {

/// One for each problem, with no key.
std::vector<Finding> findings_of(const Diagnosis& diagnosis);

/// Names the key, where it is, and whether it has expired. A node that is the `source` itself goes
/// without saying, unless there are `several_sources`.
void place_finding(Finding& finding, const StoredValue& stored, const std::string& source,
                   bool several_sources = false);

inline constexpr std::size_t kDefaultKeysListed = 1000;

/// Findings about the user's keys, of which there may be too many to hold.
class KeyFindings {
 public:
  explicit KeyFindings(std::size_t most_of_each_id) : most_(most_of_each_id) {}

  /// SCAN may name a key twice; it is listed once for its `node`.
  void add(Finding finding, const std::string& node = "");

  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] std::uint64_t total_of(const std::string& id) const;

  /// Adds the findings, and a note for each id that has more.
  void move_to(Results& results);

 private:
  std::size_t most_;
  std::vector<Finding> findings_;
  std::set<std::tuple<std::string, std::optional<KeyPlace>, std::string>> listed_;
  std::map<std::string, std::uint64_t> totals_;
};

}  // namespace hllcheck
