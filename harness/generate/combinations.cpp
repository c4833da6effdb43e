#include "harness/generate/combinations.hpp"

#include <algorithm>
#include <tuple>

namespace hllcheck {
namespace {

constexpr std::size_t kCombinations = 10;
constexpr std::size_t kUsualShare = 3;

// Where most traffic runs. Each pair of these meets, unless it is a conflict.
std::vector<Circumstances> main_combinations() {
  using enum Circumstance;
  return {{cluster, script, transaction, replicated, resp3, expiring, append_only, acl_user},
          {cluster},
          {database, script, transaction, replicated, resp3, expiring, append_only, acl_user},
          {transaction},
          {script},
          {}};
}

}  // namespace

std::vector<Circumstances> draw_combinations(Random& random) {
  std::vector<Circumstances> sets = main_combinations();
  const std::size_t fixed = sets.size();
  sets.resize(kCombinations);
  // The costly ones go first, while there is room, and spread over the sets that are not fixed.
  std::vector<CircumstanceFacts> order(all_circumstances().begin(), all_circumstances().end());
  std::stable_partition(order.begin(), order.end(), [](const auto& one) { return one.is_costly; });
  for (const CircumstanceFacts& facts : order) {
    const Circumstance one = facts.circumstance;
    std::size_t uses = 0;
    std::vector<std::tuple<bool, std::size_t, std::uint64_t, std::size_t>> free;
    for (std::size_t place = 0; place < sets.size(); ++place) {
      if (sets[place].has(one)) {
        ++uses;
      } else if (!conflict_of(one, sets[place])) {
        free.emplace_back(facts.is_costly && place < fixed - 1,
                          facts.is_costly ? sets[place].list().size() : 0, random.bits(), place);
      }
    }
    std::sort(free.begin(), free.end());
    // A cluster takes two seconds to come up.
    const std::size_t share = facts.is_costly || one == Circumstance::cluster ? 1 : kUsualShare;
    for (auto next = free.begin(); uses < share && next != free.end(); ++next, ++uses) {
      sets[std::get<3>(*next)].add(one);
    }
    if (uses == 0) {
      sets.push_back({one});
    }
  }
  return sets;
}

}  // namespace hllcheck
