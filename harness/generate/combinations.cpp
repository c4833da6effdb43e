#include <map>
#include <tuple>

#include "harness/generate/generator.hpp"

namespace hllcheck::harness {
namespace {

// The circumstances that conflict with most others, or mask them, have fixed places.
std::vector<Circumstances> fixed_places() {
  std::vector<Circumstances> places;
  for (const Circumstance one : all_circumstances()) {
    for (const std::string_view others : facts_of(one).leads) {
      places.emplace_back(circumstances_named(others)).add(one);
    }
  }
  return places;
}

std::size_t share_of(Circumstance one) { return facts_of(one).share; }

bool fits(Circumstance one, Circumstances set) {
  return !set.has(one) && !conflict_of(one, set) && !is_slowed_by(one, set);
}

class Drawing {
 public:
  explicit Drawing(Random& random) : random_(random) {}

  std::vector<Circumstances> run() && {
    std::vector<Circumstance> order = filtered(
        all_circumstances(), [](Circumstance one) { return !facts_of(one).has(Trait::apart); });
    // The rarer circumstances choose first, while few sets conflict with them. None gets a second
    // set before all have their first.
    std::ranges::stable_sort(order, {}, share_of);
    for (const Circumstance one : order) {
      if (!facts_of(one).has(Trait::masks) && !is_unmasked_somewhere(one) && !place(one, true)) {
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
        std::ranges::count_if(sets_, [&](Circumstances set) { return set.has(one); }));
  }

  [[nodiscard]] bool is_unmasked_somewhere(Circumstance one) const {
    return std::ranges::any_of(
        sets_, [&](Circumstances set) { return set.has(one) && !set.has(Trait::masks); });
  }

  // Adds a circumstance to the set in which it forms the most new pairs.
  bool place(Circumstance one, bool only_unmasked) {
    Circumstances paired;
    for (const Circumstances set : sets_) {
      for (const Circumstance other : set.has(one) ? set.list() : std::vector<Circumstance>()) {
        paired.add(other);
      }
    }
    std::map<std::tuple<std::ptrdiff_t, std::uint64_t>, Circumstances*> choices;
    for (Circumstances& set : sets_) {
      if (fits(one, set) && !(only_unmasked && set.has(Trait::masks))) {
        std::ptrdiff_t gain = 0;
        // A pair that exists already counts against a set, or the largest set would get them all. A
        // pair with a rare circumstance counts more, since there are few chances for it.
        for (const Circumstance other : set.list()) {
          gain += only_unmasked || paired.has(other) ? -1 : (share_of(other) == 1 ? 4 : 1);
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

}  // namespace hllcheck::harness
