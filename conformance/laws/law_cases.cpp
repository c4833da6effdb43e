#include "conformance/laws/law_cases.hpp"

#include <map>
#include <sstream>

namespace hllcheck::conformance {
namespace {

// The sets are A, B and C. Each function reads as the law that it is for.
class LawCase {
 public:
  explicit LawCase(const LawInput& input) : input_(input), unread_variant_(input.variant) {}

  Case of(Law law) &&;

 private:
  /// The next of the variant's choices. Variant 0 makes the plainest.
  bool chooses() { return (std::exchange(unread_variant_, unread_variant_ >> 1U) & 1U) != 0; }

  void add(const char* key, std::string_view sets, AddOrder order = AddOrder::upwards) {
    for (const char set : sets) {
      add_range(case_, key, input_.sets.at(static_cast<std::size_t>(set - 'A')), order);
    }
  }
  void count(const char* key) { case_.add({"PFCOUNT", key}); }
  void merge(const char* into, const char* source) { case_.add({"PFMERGE", into, source}); }
  void if_it_can(const Step& step) {
    if (input_.can_run(step)) {
      case_.add(step);
    }
  }
  /// A count may fill a cache or empty a buffer, and so hide a bug or bring one out.
  void make(const char* key, std::string_view sets) {
    add(key, sets);
    if (chooses()) {
      count(key);
    }
  }
  void add_again(const char* key, std::string_view sets) {
    count(key);
    add(key, sets, chooses() ? AddOrder::downwards : AddOrder::upwards);
    count(key);
  }
  void compare_with_adding(const char* key, std::string_view sets) {
    count(key);
    add("all", sets);
    count("all");
  }

  /// Unites A and B in "a", or in a new sketch. Gives its key.
  const char* merge_two() {
    make("a", "A");
    make("b", "B");
    if (!chooses()) {
      merge("a", "b");
      return "a";
    }
    if (chooses()) {
      case_.add({"PFMERGE", "d", "a", "b"});
    } else {
      merge("d", "a");
      merge("d", "b");
    }
    return "d";
  }

  void any_story() {
    Random random(input_.variant);
    for (std::uint64_t steps = random.between(2, 10); steps > 0; --steps) {
      if_it_can(random_law_step(random, input_.sets[0].size + 1));
    }
    case_ = with_law_checks(std::move(case_));
  }

  void empty_sketches() {
    case_.add({"PFADD", "a"});
    count("a");
    if_it_can({"PFMERGE", "b", "a"});
    count("b");
    if_it_can({"PFCOUNT", "a", "b"});
    if_it_can(dump_and_load("a", "c"));
    count("c");
  }

  void single_elements() {
    for (std::uint64_t i = 0; i < kSinglesInCase; ++i) {
      const std::string key = "k" + std::to_string(i);
      case_.add({"PFADD", key, "e" + std::to_string(input_.variant * kSinglesInCase + i)});
      case_.add({"PFCOUNT", key});
    }
  }

  // A hash that passes over some byte of some length counts each of these sets as one element.
  void elements_that_differ_in_one_byte() {
    constexpr std::size_t kShortLengths = 40;
    constexpr int kElements = 32;
    const std::size_t which = input_.variant % kByteVariants / 3;
    const std::size_t length =
        which < kShortLengths ? which + 1 : (std::size_t{64} << 2 * (which - kShortLengths)) + 3;
    const char filling = std::array{'x', '\0', '\xee'}.at(input_.variant % 3);
    std::vector<Step> adds(1, Step{"PFADD", "lengths"});
    for (std::size_t back = 0; back < length; back += 1 + back / kShortLengths * back) {
      Step& step = adds.emplace_back(Step{"PFADD", "k" + std::to_string(back)});
      for (int value = 0; value < kElements; ++value) {
        std::string element(length, filling);
        element[length - 1 - back] = static_cast<char>(filling == 'x' ? 'A' + value : 8 * value);
        step.emplace_back(std::move(element));
      }
    }
    for (std::size_t more = 0; more < kElements; ++more) {
      adds.front().emplace_back("e" + std::string(length + more, filling));
    }
    for (const Step& step : adds) {
      if_it_can(step);
      case_.add({"PFCOUNT", step[1]});
    }
  }

  void one_at_a_time() {
    constexpr int kAdds = 12;
    add("k", "A");
    count("k");
    for (int i = 0; i < kAdds; ++i) {
      case_.add({"PFADD", "k", input_.sets[0].prefix + "new" + std::to_string(i)});
      count("k");
    }
    add("k", "A");
  }

  // Steps with semicolons between them. Each is a verb, a key, and sets or another key.
  void follow(std::string_view script) {
    std::istringstream steps{std::string(script)};
    for (std::string step; std::getline(steps, step, ';');) {
      std::string verb;
      std::string key;
      std::string other;
      std::istringstream(step) >> verb >> key >> other;
      const std::map<std::string, std::function<void()>> verbs{
          {"add", [&] { add(key.c_str(), other); }},
          {"make", [&] { make(key.c_str(), other); }},
          {"add-again", [&] { add_again(key.c_str(), other); }},
          {"count", [&] { count(key.c_str()); }},
          {"merge", [&] { merge(key.c_str(), other.c_str()); }},
          {"load", [&] { case_.add(dump_and_load(key.c_str(), other.c_str())); }}};
      verbs.at(verb)();
    }
  }

  void merging_twice() {
    make("a", "AB");
    make("b", chooses() ? "AB" : "B");
    if (chooses()) {
      merge("a", "b");
    }
    count("a");
    merge("a", "b");
    count("a");
  }

  // What the sources share with the result shows once the result changes.
  void watching_the_sources() {
    add("a", "A");
    add("b", "B");
    count("a");
    count("b");
    if (chooses()) {
      if_it_can({"PFCOUNT", "a", "b"});
      if_it_can(dump_and_load("b", "d"));
    }
    if_it_can({"PFMERGE", "d", "a"});
    if (chooses()) {
      add("d", "C");
    }
    if_it_can({"PFMERGE", "d", "b"});
    add("d", "C");
    count("a");
    count("b");
  }

  void union_and_merge() {
    make("a", "A");
    make("b", "B");
    Step keys{"a", "b"};
    if (chooses()) {
      make("c", "C");
      keys.emplace_back("c");
    }
    for (Step step : {Step{"PFCOUNT"}, Step{"PFMERGE", "d"}}) {
      extend(step, keys);
      case_.add(std::move(step));
    }
    count("d");
  }

  // What a reader rebuilds wrongly may show only once the sketch is used.
  void dumping_and_loading() {
    make("a", "A");
    if (chooses() && input_.can_run({"PFMERGE", "a", "b"})) {
      add("b", "B");
      merge("a", "b");
    }
    case_.add(dump_and_load("a", "loaded"));
    const bool goes_on_by_merging = chooses() && input_.can_run({"PFMERGE", "a", "c"});
    if (goes_on_by_merging) {
      add("c", "C");
    }
    for (const char* key : {"a", "loaded"}) {
      count(key);
      goes_on_by_merging ? merge(key, "c") : add(key, "C");
      count(key);
    }
  }

  const LawInput& input_;
  std::uint64_t unread_variant_;
  Case case_;
};

Case LawCase::of(Law law) && {
  switch (law) {
    case Law::answers:
      any_story();
      break;
    case Law::empty:
      empty_sketches();
      break;
    case Law::one_element:
      single_elements();
      break;
    case Law::near:
      elements_that_differ_in_one_byte();
      break;
    case Law::changed:
      one_at_a_time();
      break;
    case Law::order:
      add("k", chooses() ? "ABC" : "CBA", AddOrder::downwards);
      compare_with_adding("k", "ABC");
      break;
    case Law::merge_keeps_all:
      add_again(merge_two(), "AB");
      break;
    case Law::merge_equals_adding: {
      const char* merged = merge_two();
      const bool goes_on = chooses();
      add(merged, goes_on ? "C" : "");
      compare_with_adding(merged, goes_on ? "ABC" : "AB");
      break;
    }
    case Law::idempotent:
      merging_twice();
      break;
    case Law::sources_alone:
      watching_the_sources();
      break;
    case Law::union_count:
      union_and_merge();
      break;
    case Law::load_keeps_count:
      dumping_and_loading();
      break;
    default:
      follow(facts_of(law).script);
  }
  return std::move(case_);
}

}  // namespace

Case case_for(Law law, const LawInput& input) { return LawCase(input).of(law); }

}  // namespace hllcheck::conformance
