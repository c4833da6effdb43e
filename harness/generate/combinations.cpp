#include "harness/generate/combinations.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace hllcheck {
namespace {

// Each of these keeps some faults of other circumstances from showing. A script's commands do not
// see the client's connection, a transaction's are not read from it, and so on.
constexpr Circumstances kMasking = [] {
  using enum Circumstance;
  return Circumstances{script,          one_script, resp3_script,       function, transaction,
                       one_transaction, reply_off,  counted_on_replica, reloaded};
}();

// The circumstances that conflict with most others, or mask them, have fixed places.
std::vector<Circumstances> fixed_places() {
  using enum Circumstance;
  return {{cluster_readonly},
          {cluster, script, replicated},
          {cluster, transaction},
          {replicated},
          {database, writable_replica},
          {replayed},
          {last_database, out_of_memory},
          {database, resp3_script, transaction},
          {function},
          {one_script},
          {one_transaction, replicated},
          {counted_on_replica},
          {reloaded},
          {reply_off}};
}

// In how many combinations a circumstance is, at the least. With half of them, two circumstances
// are likeliest both to meet and to be apart.
std::size_t share_of(Circumstance one) {
  using enum Circumstance;
  if (kMasking.has(one) || kInCluster.has(one) ||
      Circumstances{writable_replica, replayed, out_of_memory}.has(one)) {
    return 1;
  }
  // These slow each case.
  if (Circumstances{io_threads, memory_tracking, expired, monitored}.has(one)) {
    return 2;
  }
  const Circumstances with_more_round_trips{replicated, unpipelined, two_clients, watched, tracked,
                                            awaited,    subscribed,  append_only, long_key};
  return with_more_round_trips.has(one) ? 3 : (facts_of(one).plainer ? 4 : 6);
}

// MONITOR quotes a key a character at a time, and I/O threads spin while several clients get
// messages. Either makes each case many times as slow.
bool is_too_slow(Circumstances set) {
  using enum Circumstance;
  return (set.has(monitored) && set.has(long_key)) ||
         (set.has(io_threads) &&
          set.has_any({monitored, subscribed, tracked, replicated, counted_on_replica}));
}

bool fits(Circumstance one, Circumstances set) {
  Circumstances with_it = set;
  with_it.add(one);
  return !set.has(one) && !conflict_of(one, set) && !is_too_slow(with_it);
}

class Drawing {
 public:
  explicit Drawing(Random& random) : random_(random) {}

  std::vector<Circumstances> run() && {
    std::vector<Circumstance> order;
    for (const CircumstanceFacts& facts : all_circumstances()) {
      order.push_back(facts.circumstance);
    }
    // The rarer ones choose first, while there is room, and none takes a second place before all
    // have their first.
    std::stable_sort(order.begin(), order.end(),
                     [](Circumstance a, Circumstance b) { return share_of(a) < share_of(b); });
    for (const Circumstance one : order) {
      if (!kMasking.has(one) && !is_unmasked_somewhere(one) && !place(one, true)) {
        sets_.push_back({one});
      }
    }
    for (std::size_t round = 1; round < sets_.size(); ++round) {
      for (const Circumstance one : order) {
        if (uses_of(one) < share_of(one)) {
          place(one, false);
        }
      }
    }
    return std::move(sets_);
  }

 private:
  [[nodiscard]] std::size_t uses_of(Circumstance one) const {
    return static_cast<std::size_t>(
        std::count_if(sets_.begin(), sets_.end(), [&](Circumstances set) { return set.has(one); }));
  }

  [[nodiscard]] bool is_unmasked_somewhere(Circumstance one) const {
    return std::any_of(sets_.begin(), sets_.end(),
                       [&](Circumstances set) { return set.has(one) && !set.has_any(kMasking); });
  }

  // In the set where it meets most circumstances for the first time.
  bool place(Circumstance one, bool only_unmasked) {
    Circumstances met;
    for (const Circumstances set : sets_) {
      for (const Circumstance other : set.has(one) ? set.list() : std::vector<Circumstance>()) {
        met.add(other);
      }
    }
    std::map<std::tuple<std::ptrdiff_t, std::uint64_t>, Circumstances*> choices;
    for (Circumstances& set : sets_) {
      if (fits(one, set) && !(only_unmasked && set.has_any(kMasking))) {
        std::ptrdiff_t gain = 0;
        // A full set is held against, or the fullest would take all. Rare ones are hard to meet.
        for (const Circumstance other : set.list()) {
          gain += only_unmasked || met.has(other) ? -1 : (share_of(other) == 1 ? 4 : 1);
        }
        choices[{gain, random_.bits()}] = &set;
      }
    }
    if (!choices.empty()) {
      choices.rbegin()->second->add(one);
    }
    return !choices.empty();
  }

  Random& random_;
  std::vector<Circumstances> sets_ = fixed_places();
};

}  // namespace

std::vector<Circumstances> draw_combinations(Random& random) { return Drawing(random).run(); }

}  // namespace hllcheck
