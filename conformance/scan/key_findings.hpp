// Findings about the user's keys, of which there may be too many to hold.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "harness/report/report.hpp"

namespace hllcheck {

inline constexpr std::size_t kDefaultKeysListed = 1000;

class KeyFindings {
 public:
  explicit KeyFindings(std::size_t most_of_each_id) : most_(most_of_each_id) {}

  /// SCAN may name a key twice; it is listed once.
  void add(Finding finding);

  [[nodiscard]] std::uint64_t total() const;

  /// Adds the findings, and a note for each id that has more.
  void move_to(Report& report);

 private:
  std::size_t most_;
  std::vector<Finding> findings_;
  std::set<std::pair<std::string, std::optional<KeyPlace>>> listed_;
  std::map<std::string, std::uint64_t> totals_;
};

}  // namespace hllcheck
