#include <algorithm>
#include <cmath>
#include <map>

#include "harness/base/text.hpp"
#include "harness/judge/followed_sketch.hpp"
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

std::string count_text(std::int64_t count) {
  return count < 0 ? std::to_string(count) : grouped(static_cast<std::uint64_t>(count));
}

class LawJudge {
 public:
  LawJudge(const Plan& plan, const LawTerms& terms, bool says_changed)
      : terms_(terms), says_changed_(says_changed), numbers_(plan) {}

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
    } else if (is("PFADD", 2) || is(kAddHash, 2)) {
      add(words[0], words.subspan(1), is(kAddHash, 2));
    } else if (is(kNewSketch, 3)) {
      create(words[0], precision_in(words[1]));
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

  /// What a law asks for, and what the target did instead.
  struct Complaint {
    std::string expected;
    std::string actual;
  };

  /// Notes that a law was put to the test, and what broke it.
  template <typename Complain>
  bool check(Law law, bool holds, const FollowedSketch& sketch, Complain complain) {
    ++judgement_.law_tests.at(static_cast<std::size_t>(law));
    if (!holds) {
      Complaint complaint = complain();
      judgement_.differences.push_back(
          {.signature = signature_of(law, sketch.setting(terms_.precision)),
           .step = step_,
           .expected = std::move(complaint.expected),
           .actual = std::move(complaint.actual),
           .actual_reply = {reply_->type, reply_->number}});
    }
    return holds;
  }

  /// The same for a law whose breach leaves the sketch's contents in doubt.
  template <typename Complain>
  bool require(Law law, bool holds, FollowedSketch& sketch, Complain complain) {
    sketch.is_unknown |= !holds;
    return check(law, holds, sketch, complain);
  }

  [[nodiscard]] Complaint about_the_count(std::string expected) const {
    return {std::move(expected), "a count of " + count_text(reply_->number)};
  }

  [[nodiscard]] LawTerms terms_of(const FollowedSketch& sketch) const {
    return terms_.at_precision(sketch.precision, sketch.highest_precision);
  }

  static FollowedSketch new_sketch(unsigned precision) {
    return {.precision = precision, .highest_precision = precision};
  }

  FollowedSketch& sketch_at(const std::string& key) {
    return sketches_.try_emplace(key, usual_).first->second;
  }

  [[nodiscard]] bool applies(Law law) const {
    return !terms_.has_history || !facts_of(law).needs_no_history;
  }

  /// Whether there is an answer to judge.
  bool answers(FollowedSketch& sketch, hll::Reply::Type type, bool may_refuse = false) {
    sketch.is_unknown |= may_refuse && reply_->is_error();
    if (sketch.is_unknown) {
      ++judgement_.counts_compared;
      return false;
    }
    return require(Law::answers, reply_->type == type, sketch, [&] {
      return terms_.is_library
                 ? Complaint{"no error", refusal_text(*reply_)}
                 : Complaint{type == hll::Reply::Type::integer ? "an integer reply" : "OK",
                             show(*reply_)};
    });
  }

  void create(const std::string& key, std::optional<unsigned> precision) {
    FollowedSketch& sketch = sketches_[key] = new_sketch(precision.value_or(terms_.precision));
    answers(sketch, hll::Reply::Type::status, true);
  }

  void insert(FollowedSketch& sketch, Keys elements, bool are_hashes) {
    const auto take = [&](std::uint32_t number) {
      sketch.elements.insert(number);
      sketch.making.sequence = Random(sketch.making.sequence + number).bits();
    };
    for (const std::uint64_t hash : hashes_in(are_hashes ? elements : Keys())) {
      take(numbers_.of_raw_hash(hash));
      sketch.has_raw_hashes = sketch.has_aimed_elements = true;
    }
    for (const std::string& element : are_hashes ? Keys() : elements) {
      take(numbers_.of(element));
      sketch.has_empty_element |= element.empty();
      sketch.has_aimed_elements |= is_aimed(element);
    }
    sketch.making.was_counted_between |= sketch.was_counted;
  }

  void add(const std::string& key, Keys elements, bool are_hashes) {
    if (elements.empty() && reply_->is_error()) {
      return;  // no law requires a server to accept PFADD without elements
    }
    FollowedSketch& sketch = sketch_at(key);
    const std::uint64_t before = sketch.elements.size();
    insert(sketch, elements, are_hashes);
    if (!answers(sketch, hll::Reply::Type::integer)) {
      return;
    }
    const std::uint64_t after = sketch.elements.size();
    const bool says_unchanged = says_changed_ && reply_->number == 0;
    if (after == before) {
      const Law law = sketch.law_of_adding_again();
      sketch.hold_by(law);
      if (says_changed_ && !elements.empty() && !sketch.has_claimed_a_change) {
        // The count may still tell a lost register from an add that merely says the wrong thing.
        sketch.has_claimed_a_change =
            !check(law == Law::add_again ? Law::changed : law, says_unchanged, sketch, [] {
              return Complaint{"no change, because all of these elements were added before",
                               "reports that the sketch changed"};
            });
      }
    } else if (says_changed_ && before == 0 && after > (sketch.has_empty_element ? 1U : 0U) &&
               !are_hashes) {  // some libraries pass over a hash that is all zeros
      sketch.held.reset();
      require(Law::changed, !says_unchanged, sketch, [] {
        return Complaint{"a change, because the sketch was empty",
                         "reports that the sketch did not change"};
      });
    } else if (says_unchanged) {
      sketch.hold_by(Law::changed);
    } else {
      sketch.held.reset();
    }
  }

  /// Takes the sketches of `keys` into `all`, which may be one of them. Says whether their
  /// precisions may differ, in which case the library is free to refuse.
  bool unite(FollowedSketch& all, Keys keys) {
    Making making;
    making.take_part(all);
    bool mixes = false;
    for (const std::string& key : keys) {
      const auto found = sketches_.find(key);
      if (found == sketches_.end() || &found->second == &all) {
        continue;
      }
      const FollowedSketch& source = found->second;
      if (!all.has_the_precision_of(source)) {
        mixes = true;
        all.mix_precision_with(source, keeps_registers(all), keeps_registers(source));
      }
      making.take_part(source);
      all.take_in(source);
      read(key);
    }
    all.making = making;
    return mixes;
  }

  [[nodiscard]] bool keeps_registers(const FollowedSketch& sketch) const {
    const LawTerms terms = terms_of(sketch);
    return sketch.elements.size() > std::max(terms.largest_small_set(), terms.registers());
  }

  void merge(Keys keys) {
    FollowedSketch& into = sketch_at(keys[0]);
    const std::uint64_t before = into.elements.size();
    const bool mixes = unite(into, keys.subspan(1));
    answers(into, hll::Reply::Type::status, mixes);
    if (into.elements.size() == before && applies(Law::idempotent) && !mixes) {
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
    answers(loaded, hll::Reply::Type::integer, !loaded.has_the_precision_of(usual_));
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
        sketch_at(key).is_unknown = true;
      }
    }
  }

  void count(Keys keys) {
    const auto first = sketches_.find(keys[0]);
    const bool is_one = keys.size() == 1 && first != sketches_.end();
    // Without a function for unions, hllcheck merges into a sketch of the usual precision.
    FollowedSketch temporary = terms_.counts_unions && first != sketches_.end()
                                   ? new_sketch(first->second.precision)
                                   : usual_;
    FollowedSketch& sketch = is_one ? first->second : temporary;
    const bool mixes = keys.size() > 1 && unite(sketch, keys);
    sketch.making.is_a_union = keys.size() > 1 && terms_.counts_unions;
    if (!answers(sketch, hll::Reply::Type::integer, mixes)) {
      return;
    }
    ++judgement_.counts_compared;
    const SeenCount now{reply_->number, step_, sketch.making};
    std::vector<SeenCount> none;
    std::vector<SeenCount>& of_same_set =
        sketch.is_precision_known ? counts_[{sketch.elements.fingerprint(), sketch.precision}]
                                  : none;
    if (is_still_held(sketch, now) && agrees_with(of_same_set, sketch, now) &&
        is_near_the_truth(sketch, now.count)) {
      of_same_set.push_back(now);
    }
    sketch.is_settled =
        sketch.held && sketch.held->count == now.count &&
        (sketch.holding_law == Law::count_again || sketch.holding_law == Law::sources_alone);
    sketch.held = now;
    sketch.holding_law = Law::count_again;
    sketch.was_counted = true;
  }

  // Either count may be the wrong one, so neither is called the expected one.
  bool require_same(Law law, bool is_excused, FollowedSketch& sketch, const SeenCount& earlier) {
    return require(law, is_excused || earlier.count == reply_->number, sketch, [&] {
      const std::string then = std::to_string(earlier.step + 1);
      const std::string now = std::to_string(step_ + 1);
      return Complaint{
          "equal counts at steps " + then + " and " + now + ", because both count the same " +
              (sketch.has_raw_hashes ? "hashes" : counted(sketch.elements.size(), "element")),
          count_text(earlier.count) + " at step " + then + ", but " + count_text(reply_->number) +
              " at step " + now};
    });
  }

  [[nodiscard]] bool may_coarsen(const FollowedSketch& sketch, std::int64_t from,
                                 std::int64_t to) const {
    const LawTerms terms = terms_of(sketch);
    const std::uint64_t size = sketch.elements.size();
    // A handful of aimed elements may share registers, but cannot count as more in them.
    const bool may_rise = 4 * size >= terms.least_telling_size();
    return terms.allows_coarsening(size, from, to) ||
           (sketch.has_aimed_elements && size <= 4 * terms.exact_up_to &&
            (to < from || may_rise)) ||
           (sketch.has_empty_element && terms.allows_coarsening(size - 1, from, to));
  }

  // A library may keep the sum over its registers up to date as they rise. The highest ranks then
  // fall below the last digit of a double, and the count depends a little on their order.
  static bool is_rounding(const FollowedSketch& sketch, std::int64_t one, std::int64_t other) {
    const auto count = static_cast<double>(one);
    return std::abs(count - static_cast<double>(other)) <=
           std::min(std::ldexp(count * count, -48 - static_cast<int>(sketch.precision)),
                    count / 1000);
  }

  bool is_still_held(FollowedSketch& sketch, const SeenCount& now) {
    if (!sketch.held) {
      return true;
    }
    // A sketch that was only read has no reason to leave its exact form.
    const Law law = sketch.holding_law;
    const bool is_excused = ((law != Law::sources_alone || !sketch.is_settled) &&
                             may_coarsen(sketch, sketch.held->count, now.count)) ||
                            ((law == Law::idempotent || law == Law::load_keeps_count) &&
                             is_rounding(sketch, sketch.held->count, now.count));
    return require_same(law, is_excused, sketch, *sketch.held);
  }

  // The latest counts were made in the most similar way, so they name the broken law best.
  bool agrees_with(std::span<const SeenCount> others, FollowedSketch& sketch,
                   const SeenCount& now) {
    constexpr std::size_t kMostCompared = 6;
    others = others.last(std::min(others.size(), kMostCompared));
    return std::all_of(others.rbegin(), others.rend(), [&](const SeenCount& other) {
      const Law law = law_between(other.making, now.making);
      const bool is_excused = may_coarsen(sketch, other.count, now.count) ||
                              may_coarsen(sketch, now.count, other.count) ||
                              is_rounding(sketch, other.count, now.count);
      return !applies(law) || sketch.elements.size() == 0 ||
             require_same(law, is_excused, sketch, other);
    });
  }

  bool is_near_the_truth(FollowedSketch& sketch, std::int64_t count) {
    const std::uint64_t size = sketch.elements.size();
    if (size == 0) {
      return require(Law::empty, count == 0, sketch,
                     [&] { return about_the_count("a count of 0"); });
    }
    if (sketch.has_aimed_elements) {
      return true;
    }
    if (!sketch.has_empty_element && (size == 1 || count == 0)) {
      return require(Law::one_element, count == 1, sketch, [&] {
        return about_the_count(size == 1 ? "a count of 1" : "a count above 0");
      });
    }
    const std::pair<std::int64_t, std::int64_t> near = terms_of(sketch).counts_near(size);
    // The sketch is still followed, since the exact laws may tell why it is off.
    return check(Law::near, near.first <= count && count <= near.second, sketch, [&] {
      return about_the_count("a count of about " + grouped(size) + " (with 2^" +
                             std::to_string(sketch.precision) +
                             " registers, the allowed range is " + count_text(near.first) + " to " +
                             count_text(near.second) + ")");
    });
  }

  LawTerms terms_;
  bool says_changed_;
  ElementNumbers numbers_;
  /// An empty sketch of the usual precision.
  FollowedSketch usual_ = new_sketch(terms_.precision);
  std::map<std::string, FollowedSketch> sketches_;
  /// By the fingerprint of the set, and the precision.
  std::map<std::pair<std::uint64_t, unsigned>, std::vector<SeenCount>> counts_;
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
