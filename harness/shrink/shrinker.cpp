#include "harness/shrink/shrinker.hpp"

#include <algorithm>

#include "harness/case/case_file.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::size_t kStepTimeout = 200;

template <typename Item>
void erase_span(std::vector<Item>& items, std::size_t start, std::size_t length) {
  const auto first = items.begin() + static_cast<std::ptrdiff_t>(start);
  items.erase(first, first + static_cast<std::ptrdiff_t>(length));
}

// Where the arguments start of which a command takes any number.
std::size_t first_optional_argument(const Step& step) {
  const std::string name = step[0].bytes();
  // Without its destination, a source of PFMERGE would become the destination.
  if (hll::same_word(name, "PFADD") || hll::same_word(name, "PFMERGE")) {
    return 2;
  }
  const bool takes_keys = hll::same_word(name, "PFCOUNT") || hll::same_word(name, "DEL") ||
                          hll::same_word(name, "EXISTS");
  return takes_keys ? 1 : step.size();
}

class Shrinker {
 public:
  Shrinker(Case failing, const std::function<Attempt(const Case&)>& attempt)
      : best_(std::move(failing)), weight_(weight_of(best_)), attempt_(attempt) {}

  Case run() && {
    drop_circumstances();
    for (Weight before; before != weight_ && !gave_up_;) {
      before = weight_;
      drop_steps();
      for (std::size_t step = best_.steps.size(); step-- > 0 && !gave_up_;) {
        drop_arguments(step);
      }
      drop_steps();
      for (std::size_t step = 0; step < best_.steps.size() && !gave_up_; ++step) {
        simplify_arguments(step);
      }
    }
    return std::move(best_);
  }

 private:
  // `change` edits a copy of the best case.
  template <typename Change>
  bool offer(Change change) {
    if (gave_up_) {
      return false;
    }
    Case candidate = best_;
    change(candidate);
    const Weight weight = weight_of(candidate);
    if (candidate.steps.empty() || !(weight < weight_)) {
      return false;
    }
    const Attempt outcome = attempt_(candidate);
    gave_up_ = outcome == Attempt::give_up;
    if (outcome == Attempt::still_fails) {
      best_ = std::move(candidate);
      weight_ = weight;
    }
    return outcome == Attempt::still_fails;
  }

  // Each attempt starts a server, and a cluster takes seconds. So the cluster goes first, and the
  // others by halves.
  void drop_circumstances() {
    const auto drop = [&](std::span<const Circumstance> some) {
      return offer([&](Case& changed) {
        for (const Circumstance one : some) {
          changed.circumstances.remove(one);
        }
      });
    };
    const std::function<void(std::span<const Circumstance>)> drop_by_halves = [&](auto some) {
      if (!drop(some) && some.size() > 1) {
        drop_by_halves(some.first(some.size() / 2));
        drop_by_halves(some.subspan(some.size() / 2));
      }
    };
    if (drop(best_.circumstances.list())) {
      return;
    }
    std::vector<Circumstance> all = best_.circumstances.list();
    const auto quick = std::stable_partition(
        all.begin(), all.end(), [](Circumstance one) { return facts_of(one).has(Trait::slow); });
    drop(std::span(all.begin(), quick));
    drop_by_halves(std::span(quick, all.end()));
    for (const Circumstance one : best_.circumstances.list()) {
      try_plainer(one);
    }
  }

  void try_plainer(Circumstance one) {
    Circumstances others = best_.circumstances;
    others.remove(one);
    if (const auto plainer = circumstance_named(facts_of(one).plainer);
        plainer && !conflict_of(*plainer, others)) {
      others.add(*plainer);
      offer([&](Case& changed) { changed.circumstances = others; });
    }
  }

  void drop_steps() {
    whittle([&] { return best_.steps.size(); },
            [&](std::size_t start, std::size_t length) {
              return offer([&](Case& changed) { erase_span(changed.steps, start, length); });
            },
            kStepTimeout);
  }

  void drop_arguments(std::size_t step) {
    const std::size_t first =
        std::min(first_optional_argument(best_.steps[step]), best_.steps[step].size());
    whittle([&] { return best_.steps[step].size() - first; },
            [&](std::size_t start, std::size_t length) {
              return offer(
                  [&](Case& changed) { erase_span(changed.steps[step], first + start, length); });
            },
            kStepTimeout);
  }

  void simplify_arguments(std::size_t step) {
    for (std::size_t at = 1; at < best_.steps[step].size() && !gave_up_; ++at) {
      simplify(best_.steps[step][at], [&](const Argument& simpler) {
        return offer([&](Case& changed) { changed.steps[step][at] = simpler; });
      });
    }
  }

  Case best_;
  Weight weight_;
  const std::function<Attempt(const Case&)>& attempt_;
  bool gave_up_ = false;
};

}  // namespace

Weight weight_of(const Case& whole) {
  constexpr std::size_t kNumberText = 4;
  Weight weight{.steps = whole.steps.size(), .bytes = extent_of(whole).bytes};
  for (const Circumstance one : whole.circumstances.list()) {
    weight.circumstances += facts_of(one).plainer.empty() ? 1U : 2U;
  }
  for (const Step& step : whole.steps) {
    for (const Argument& argument : step) {
      weight.text += 1 + (argument.series ? kNumberText : 0);
      weight.ink += argument.series ? argument.series->rank : 0U;
      for (const Piece& piece : argument.pieces) {
        weight.text += piece.bytes.size() + (piece.repeat == 1 ? 0 : kNumberText);
        weight.ink += piece.bytes.size() - static_cast<std::size_t>(std::count(
                                               piece.bytes.begin(), piece.bytes.end(), '\0'));
      }
    }
  }
  return weight;
}

Case shrink(Case failing, const std::function<Attempt(const Case&)>& attempt) {
  for (Step& step : failing.steps) {
    for (Argument& argument : step) {
      if (!argument.series && argument.pieces.size() == 1 && argument.pieces[0].repeat == 1) {
        argument = Argument(fold(argument.bytes()));
      }
    }
  }
  return Shrinker(std::move(failing), attempt).run();
}

}  // namespace hllcheck::harness
