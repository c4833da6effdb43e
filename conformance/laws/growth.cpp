// Whether a sketch stays small, however it is used.
#include <fmt/format.h>

#include "conformance/laws/laws.hpp"
#include "harness/base/text.hpp"
#include "harness/generate/law_steps.hpp"

namespace hllcheck::conformance {
namespace {

/// What a program may do with each batch of its elements, besides adding it.
enum class Habit { counts, dumps, reloads, merges_it_in, adds_it_twice, adds_the_first_again };
using Habits = std::vector<Habit>;

// A format may have buffers and padding, which differ with the calls.
bool is_much_larger(std::uint64_t bytes, std::uint64_t than) { return bytes > 2 * than + 64; }

Case dump_of_set(const ElementRange& set) {
  Case whole;
  add_range(whole, "k", set);
  whole.add({"GET", "k"});
  return whole;
}

std::uint64_t bytes_in_one_go(CheckContext& context, const ElementRange& set) {
  return observe_under_laws(context, dump_of_set(set)).back().text.size();
}

Case case_with_habits(const ElementRange& set, std::uint64_t batch, const Habits& habits) {
  Case whole;
  std::string key = "k";
  for (std::uint64_t done = 0; done < set.size; done += batch) {
    const ElementRange part{set.prefix, 1 + done, std::min(batch, set.size - done)};
    const bool merges = contains(habits, Habit::merges_it_in);
    const std::string into = merges ? "part" + std::to_string(done / batch) : key;
    add_range(whole, into, part);
    for (const Habit habit : habits) {
      if (habit == Habit::counts || habit == Habit::dumps) {
        whole.add({habit == Habit::counts ? "PFCOUNT" : "GET", key});
      } else if (habit == Habit::reloads) {
        const std::string stored = std::exchange(key, key == "k" ? "loaded" : "k");
        whole.add(dump_and_load(stored, key));
      } else if (habit == Habit::merges_it_in) {
        whole.add({"PFMERGE", key, into});
      } else {
        add_range(whole, key,
                  habit == Habit::adds_it_twice ? part : ElementRange{set.prefix, 1, batch});
      }
    }
  }
  whole.add({"PFCOUNT", key});
  whole.add({"GET", key});
  return whole;
}

// The size of the sketch once it has stopped growing. A library may count exactly up to any limit,
// so only one that still grows with a million elements fails.
std::uint64_t full_size(CheckContext& context, const std::string& prefix) {
  constexpr std::uint64_t kBeyondAnyList = 1 << 20;
  const LawTerms& terms = context.terms();
  ElementRange set{prefix, 1, std::max(2 * terms.registers(), terms.largest_small_set())};
  for (std::uint64_t fewer = bytes_in_one_go(context, set);;) {
    set.size *= 4;
    const std::uint64_t bytes = bytes_in_one_go(context, set);
    if (!is_much_larger(bytes, fewer)) {
      return std::max(bytes, fewer);
    }
    if (set.size >= kBeyondAnyList) {
      fail_under_laws(
          context, dump_of_set(set),
          fmt::format("a dump that no longer grows with the set (with {}, the dump has {})",
                      counted(set.size / 4, "element"), counted(fewer, "byte")),
          "a dump of " + counted(bytes, "byte"));
    }
    fewer = bytes;
  }
}

}  // namespace

// A library may check whether to leave its list only when a buffer fills, which a count or a dump
// empties. So the batches are small, and the set is large enough for a list to outgrow the bound.
void check_growth(CheckContext& context) {
  constexpr std::uint64_t kMostElements = 100'000;
  constexpr std::uint64_t kMostBatches = 1000;
  Random random = context.random(0);
  const std::string prefix = to_hex(random.bytes(2)) + ":";
  const std::uint64_t full = full_size(context, prefix);
  const ElementRange set{prefix, 1, std::clamp<std::uint64_t>(3 * full, 1000, kMostElements)};
  const std::uint64_t usual = std::max(full, bytes_in_one_go(context, set));
  // Each batch may cost a pass over all registers.
  const std::uint64_t batches = std::min(kMostBatches, (1U << 26U) / context.terms().registers());

  Habits possible{Habit::counts, Habit::dumps, Habit::adds_it_twice, Habit::adds_the_first_again};
  if (context.admits({{dump_and_load("a", "b")}})) {
    possible.push_back(Habit::reloads);
  }
  if (context.admits({{Step{"PFMERGE", "a", "b"}}})) {
    possible.push_back(Habit::merges_it_in);
  }
  std::vector<Habits> patterns = mapped(possible, [](Habit one) { return Habits{one}; });
  for (std::uint64_t more = 0; more < 3 * effort_of(context); ++more) {
    patterns.push_back({random.pick(possible), random.pick(possible)});
  }
  std::uint64_t largest = 0;
  for (const Habits& habits : patterns) {
    const std::uint64_t least_batch = (set.size + batches - 1) / batches;
    Case whole = case_with_habits(set, random.between(least_batch, least_batch * 3 / 2), habits);
    const JudgedCase judged = run_under_laws(context, whole);
    const std::vector<hll::Reply>& replies = judged.trial.executions[0].transcript.replies;
    const std::uint64_t bytes =
        replies.size() == whole.steps.size() ? replies.back().text.size() : 0;
    if (is_much_larger(bytes, usual)) {
      fail_under_laws(
          context, std::move(whole),
          fmt::format(
              "a dump of at most twice the {} that the same {} need when they are added at once",
              counted(usual, "byte"), counted(set.size, "element")),
          "a dump of " + counted(bytes, "byte"));
    }
    largest = std::max(largest, bytes);
  }
  context.record().remark = fmt::format(
      "the largest dump in {} of calls has {}, compared with {} when all elements are added at "
      "once",
      counted(patterns.size(), "sequence"), counted(largest, "byte"), counted(usual, "byte"));
}

}  // namespace hllcheck::conformance
