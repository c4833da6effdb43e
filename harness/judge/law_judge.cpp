#include <algorithm>
#include <map>

#include "harness/base/text.hpp"
#include "harness/judge/element_set.hpp"
#include "harness/judge/judge.hpp"
#include "hll/hash.hpp"

namespace hllcheck::harness {
namespace {

// hllcheck makes elements of eight or sixteen bytes that reach a chosen rank under Redis's hash.
// With that hash they are no random sample, so their count can be far from their number.
bool is_aimed(std::string_view element) {
  return (element.size() == 8 || element.size() == 16) &&
         std::popcount(hll::hash(element) >> 14U) <= 1;
}

// How a sketch came to hold its elements.
struct Making {
  /// Of every element that was added, in order.
  std::uint64_t sequence = 0;
  /// Of the sets that were merged, in any order.
  std::uint64_t parts = 0;
  std::size_t part_count = 0;
  bool was_loaded = false;
  bool was_a_source = false;
  bool was_counted_between = false;
  bool is_a_union = false;

  [[nodiscard]] bool was_merged() const { return part_count > 0; }
};

struct SeenCount {
  std::int64_t count = 0;
  std::size_t step = 0;
  Making making;
};

struct FollowedSketch {
  ElementSet elements;
  Making making;
  bool has_aimed_elements = false;
  /// Some libraries pass over the empty element by design.
  bool has_empty_element = false;
  bool was_counted = false;
  /// An add has reported a change, although it added nothing new.
  bool has_claimed_a_change = false;
  /// It holds foreign bytes, or has broken a law.
  bool is_unknown = false;
  /// The count that it must still have, and the law that says so.
  std::optional<SeenCount> held;
  Law holding_law = Law::count_again;

  /// Notes that something was done that must not change the count. Of several such steps, the one
  /// most likely to break it takes the blame.
  void hold_by(Law law) {
    if (holding_law == Law::count_again || law != Law::sources_alone) {
      holding_law = law;
    }
  }

  [[nodiscard]] Law law_of_adding_again() const {
    if (making.was_loaded || making.was_merged()) {
      return making.was_loaded ? Law::load_keeps_all : Law::merge_keeps_all;
    }
    return making.was_a_source ? Law::sources_alone : Law::add_again;
  }
};

// The law by which two sketches of the same elements count alike.
Law law_between(const Making& first, const Making& second) {
  if (first.is_a_union || second.is_a_union) {
    return Law::union_count;
  }
  if (first.was_loaded || second.was_loaded) {
    return Law::load_keeps_count;
  }
  if (first.was_merged() && first.parts == second.parts) {
    return first.part_count <= 2 ? Law::commutative : Law::associative;
  }
  if (first.was_merged() || second.was_merged()) {
    return Law::merge_equals_adding;
  }
  if (first.sequence != second.sequence) {
    return Law::order;
  }
  if (first.was_a_source || second.was_a_source) {
    return Law::sources_alone;
  }
  return first.was_counted_between || second.was_counted_between ? Law::counting_between
                                                                 : Law::count_again;
}

std::size_t words_in(const Plan& plan) {
  std::size_t words = 0;
  for (const Exchange& exchange : plan.exchanges) {
    words += exchange.command.size();
  }
  return words;
}

class LawJudge {
 public:
  LawJudge(const Plan& plan, const LawTerms& terms, bool says_changed)
      : terms_(terms), says_changed_(says_changed), numbers_(words_in(plan)) {}

  void take(const Exchange& exchange, const hll::Reply& reply) {
    const hll::Command& command = exchange.command;
    step_ = exchange.step;
    reply_ = &reply;
    const auto is = [&](std::string_view name, std::size_t least_words) {
      return hll::same_word(command[0], name) && command.size() >= least_words;
    };
    const Keys words = Keys(command).subspan(1);
    if (exchange.in_transaction || !keys_of(command)) {
      has_lost_track_ = true;
    } else if (has_lost_track_) {
      return;
    } else if (is("PFADD", 2)) {
      add(words[0], words.subspan(1));
    } else if (is("PFCOUNT", 2)) {
      count(words);
    } else if (is("PFMERGE", 2)) {
      merge(words);
    } else if (is("COPY", 3) && words[0] != words[1]) {
      copy(words[0], words[1]);
    } else if (is("GET", 2)) {
      read(words[0]);
    } else {
      overwrite(*keys_of(command), is("DEL", 2));
    }
  }

  Judgement judgement() && { return std::move(judgement_); }

 private:
  using Keys = std::span<const std::string>;

  /// Notes that a law was put to the test, and what broke it.
  template <typename Expected>
  bool check(Law law, bool holds, Expected expected) {
    ++judgement_.law_tests.at(static_cast<std::size_t>(law));
    if (!holds) {
      judgement_.differences.push_back({.signature = signature_of(law),
                                        .step = step_,
                                        .expected = expected(),
                                        .actual = show(*reply_),
                                        .actual_reply = {reply_->type, reply_->number}});
    }
    return holds;
  }

  /// The same for a law whose breach leaves the sketch's contents in doubt.
  template <typename Expected>
  bool require(Law law, bool holds, FollowedSketch& sketch, Expected expected) {
    sketch.is_unknown |= !holds;
    return check(law, holds, expected);
  }

  [[nodiscard]] bool applies(Law law) const {
    return !terms_.has_history || !facts_of(law).needs_no_history;
  }

  /// Whether there is an answer to judge.
  bool answers(FollowedSketch& sketch, hll::Reply::Type type) {
    if (sketch.is_unknown) {
      ++judgement_.counts_compared;
      return false;
    }
    return require(Law::answers, reply_->type == type, sketch,
                   [&] { return type == hll::Reply::Type::integer ? "a number" : "OK"; });
  }

  void add(const std::string& key, Keys elements) {
    if (elements.empty() && reply_->is_error()) {
      return;  // that a server takes a key alone is no law
    }
    FollowedSketch& sketch = sketches_[key];
    if (!answers(sketch, hll::Reply::Type::integer)) {
      return;
    }
    const std::uint64_t before = sketch.elements.size();
    for (const std::string& element : elements) {
      const std::uint32_t number = numbers_.of(element);
      sketch.elements.insert(number);
      sketch.making.sequence = Random(sketch.making.sequence + number).bits();
      sketch.has_empty_element |= element.empty();
      sketch.has_aimed_elements |= is_aimed(element);
    }
    sketch.making.was_counted_between |= sketch.was_counted;
    const std::uint64_t after = sketch.elements.size();
    const bool says_unchanged = says_changed_ && reply_->number == 0;
    if (after == before) {
      sketch.hold_by(sketch.law_of_adding_again());
      if (says_changed_ && !elements.empty() && !sketch.has_claimed_a_change) {
        // The count may still tell a lost register from an add that merely says the wrong thing.
        const Law law = sketch.law_of_adding_again();
        sketch.has_claimed_a_change =
            !check(law == Law::add_again ? Law::changed : law, says_unchanged,
                   [] { return "0: each of these elements went in before"; });
      }
    } else if (says_changed_ && before == 0 && after > (sketch.has_empty_element ? 1U : 0U)) {
      sketch.held.reset();
      require(Law::changed, !says_unchanged, sketch, [] { return "1: the sketch was empty"; });
    } else if (says_unchanged) {
      sketch.hold_by(Law::changed);
    } else {
      sketch.held.reset();
    }
  }

  /// Takes the sketches of `keys` into `all`, which may be one of them.
  void unite(FollowedSketch& all, Keys keys) {
    const auto take_part = [&](const FollowedSketch& part, Making& making) {
      const bool is_whole = !part.making.was_merged() && part.elements.size() > 0;
      making.parts += is_whole ? part.elements.fingerprint() : part.making.parts;
      making.part_count += is_whole ? 1 : part.making.part_count;
      making.was_loaded |= part.making.was_loaded;
    };
    Making making;
    take_part(all, making);
    for (const std::string& key : keys) {
      const auto found = sketches_.find(key);
      if (found == sketches_.end() || &found->second == &all) {
        continue;
      }
      FollowedSketch& source = found->second;
      take_part(source, making);
      all.elements.insert_all(source.elements);
      all.has_aimed_elements |= source.has_aimed_elements;
      all.has_empty_element |= source.has_empty_element;
      all.is_unknown |= source.is_unknown;
      read(key);
    }
    all.making = making;
  }

  void merge(Keys keys) {
    FollowedSketch& into = sketches_[keys[0]];
    const std::uint64_t before = into.elements.size();
    unite(into, keys.subspan(1));
    answers(into, hll::Reply::Type::status);
    if (into.elements.size() == before && applies(Law::idempotent)) {
      into.hold_by(Law::idempotent);
    } else {
      into.held.reset();
    }
  }

  void read(const std::string& key) {
    if (const auto found = sketches_.find(key); found != sketches_.end()) {
      found->second.hold_by(Law::sources_alone);
      found->second.making.was_a_source = true;
    }
  }

  void copy(const std::string& from, const std::string& to) {
    if (!sketches_.contains(from) || *reply_ == hll::Reply::integer(0)) {
      return;
    }
    FollowedSketch& loaded = sketches_[to] = sketches_[from];
    read(from);
    answers(loaded, hll::Reply::Type::integer);
    loaded.making.was_loaded = true;
    loaded.hold_by(Law::load_keeps_count);
    if (!applies(Law::load_keeps_count)) {
      loaded.held.reset();
    }
  }

  void overwrite(Keys keys, bool removes) {
    for (const std::string& key : keys) {
      sketches_.erase(key);
      if (!removes) {
        sketches_[key].is_unknown = true;
      }
    }
  }

  void count(Keys keys) {
    FollowedSketch temporary;
    const auto found = keys.size() == 1 ? sketches_.find(keys[0]) : sketches_.end();
    FollowedSketch& sketch = found == sketches_.end() ? temporary : found->second;
    if (keys.size() > 1) {
      unite(sketch, keys);
      sketch.making.is_a_union = terms_.counts_unions;
    }
    if (!answers(sketch, hll::Reply::Type::integer)) {
      return;
    }
    ++judgement_.counts_compared;
    const SeenCount now{reply_->number, step_, sketch.making};
    std::vector<SeenCount>& of_same_set = counts_[sketch.elements.fingerprint()];
    if (is_still_held(sketch, now) && agrees_with(of_same_set, sketch, now) &&
        is_near_the_truth(sketch, now.count)) {
      of_same_set.push_back(now);
    }
    sketch.held = now;
    sketch.holding_law = Law::count_again;
    sketch.was_counted = true;
  }

  bool require_same(Law law, bool is_excused, FollowedSketch& sketch, const SeenCount& earlier) {
    return require(law, is_excused || earlier.count == reply_->number, sketch, [&] {
      return show(hll::Reply::integer(earlier.count)) + ", as at step " +
             std::to_string(earlier.step + 1);
    });
  }

  [[nodiscard]] bool may_coarsen(const FollowedSketch& sketch, std::int64_t from,
                                 std::int64_t to) const {
    const std::uint64_t size = sketch.elements.size();
    return terms_.allows_coarsening(size, from, to) ||
           (sketch.has_aimed_elements && size <= 4 * terms_.exact_up_to) ||
           (sketch.has_empty_element && terms_.allows_coarsening(size - 1, from, to));
  }

  bool is_still_held(FollowedSketch& sketch, const SeenCount& now) {
    return !sketch.held ||
           require_same(sketch.holding_law, may_coarsen(sketch, sketch.held->count, now.count),
                        sketch, *sketch.held);
  }

  // The latest counts were made in the most similar way, so they name the broken law best.
  bool agrees_with(std::span<const SeenCount> others, FollowedSketch& sketch,
                   const SeenCount& now) {
    constexpr std::size_t kMostCompared = 6;
    others = others.last(std::min(others.size(), kMostCompared));
    return std::all_of(others.rbegin(), others.rend(), [&](const SeenCount& other) {
      const Law law = law_between(other.making, now.making);
      const bool is_excused = may_coarsen(sketch, other.count, now.count) ||
                              may_coarsen(sketch, now.count, other.count);
      return !applies(law) || sketch.elements.size() == 0 ||
             require_same(law, is_excused, sketch, other);
    });
  }

  bool is_near_the_truth(FollowedSketch& sketch, std::int64_t count) {
    const std::uint64_t size = sketch.elements.size();
    if (size == 0) {
      return require(Law::empty, count == 0, sketch, [] { return "0"; });
    }
    if (sketch.has_aimed_elements) {
      return true;
    }
    if (!sketch.has_empty_element && (size == 1 || count == 0)) {
      return require(Law::one_element, count == 1, sketch,
                     [&] { return size == 1 ? "1" : "more than 0"; });
    }
    const std::pair<std::int64_t, std::int64_t> near = terms_.counts_near(size);
    // The sketch is still followed, since the exact laws may tell why it is off.
    return check(Law::near, near.first <= count && count <= near.second, [&] {
      return "about " + grouped(size) + ": with 2^" + std::to_string(terms_.precision) +
             " registers, from " + grouped(static_cast<std::uint64_t>(near.first)) + " to " +
             grouped(static_cast<std::uint64_t>(near.second));
    });
  }

  LawTerms terms_;
  bool says_changed_;
  ElementNumbers numbers_;
  std::map<std::string, FollowedSketch> sketches_;
  /// By the fingerprint of the set.
  std::map<std::uint64_t, std::vector<SeenCount>> counts_;
  /// A command may have touched any key.
  bool has_lost_track_ = false;
  std::size_t step_ = 0;
  const hll::Reply* reply_ = nullptr;
  Judgement judgement_;
};

}  // namespace

Judgement judge_by_laws(const Plan& plan, const Execution& observed, const LawTerms& terms) {
  const Transcript& transcript = observed.transcript;
  // The replies of a pipeline that broke somewhere may belong to other commands.
  if (transcript.failure && !transcript.failure->exchange) {
    return {};
  }
  LawJudge judge(plan, terms, observed.says_changed);
  for (std::size_t at = 0; at < transcript.replies.size(); ++at) {
    judge.take(plan.exchanges[at], transcript.reply(at));
  }
  return std::move(judge).judgement();
}

}  // namespace hllcheck::harness
