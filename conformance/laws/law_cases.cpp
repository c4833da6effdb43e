#include "conformance/laws/law_cases.hpp"

#include <iterator>
#include <set>
#include <sstream>

namespace hllcheck::conformance {
namespace {

class LawCase {
 public:
  explicit LawCase(const LawInput& input) : input_(input), unread_variant_(input.variant) {}

  Case of(Law law) &&;

  Case of_all_laws() && {
    const std::string into = chooses() ? "d" : "a";
    const bool merges_all_at_once = chooses();
    follow("make a A; make b B; make c C");
    // A sketch that was loaded may lack something that only a merge needs.
    const bool loads_a_source = chooses() && input_.can_run(dump_and_load("b", "b2"));
    follow(loads_a_source ? "load b b2" : "");
    const std::string merge = "merge? " + into;
    const std::string a = into == "a" ? "" : " a";
    const std::string b = loads_a_source ? " b2" : " b";
    follow(merges_all_at_once
               ? merge + a + b + " c"
               : (a.empty() ? "" : merge + a + ";") + merge + b + ";" + merge + " c");
    follow("count b; count c; count " + into);
    const bool loads = chooses() && input_.can_run(dump_and_load(into, "loaded"));
    follow(loads ? "load " + into + " loaded; add-again loaded ABC" : "add-again " + into + " ABC");
    follow("add all ABC; count all");
    return std::move(case_);
  }

  Case of_subsets() && {
    follow("add a A; count a; add c C; merge a c; count a");
    const auto& part = std::get<ElementRange>(input_.sets[1]);
    for (std::uint64_t added = 0, halvings = 6; halvings-- > 0;) {
      const std::uint64_t first = std::exchange(added, part.size >> halvings);
      add_range(case_, "b", {part.prefix, part.first + first, added - first});
      follow("merge a b; count a");
    }
    follow("merge b a; count b; merge c a; count c; merge d a; count d; add-again b B");
    follow(input_.can_run(dump_and_load("a", "loaded")) ? "load a loaded; add-again loaded B" : "");
    return std::move(case_);
  }

  Case of_every_size() && {
    const ElementRange& all = first_range();
    for (std::uint64_t number = 1; number <= all.size; ++number) {
      add_range(case_, "a", {all.prefix, number, 1});
      follow("load a loaded; count a; count loaded; merge? d loaded; count d");
    }
    follow("load a loaded; add-again loaded A");
    return std::move(case_);
  }

 private:
  /// Reads the next bit of the variant. Variant 0 gives the simplest case.
  bool chooses() { return (std::exchange(unread_variant_, unread_variant_ >> 1U) & 1U) != 0; }

  void add(const std::string& key, std::string_view sets, AddOrder order = AddOrder::upwards) {
    for (const char set : sets) {
      const auto& one = input_.sets.at(static_cast<std::size_t>(set - 'A'));
      if (const Hashes* hashes = std::get_if<Hashes>(&one)) {
        add_hashes(case_, key, *hashes);
      } else {
        add_range(case_, key, std::get<ElementRange>(one), order);
      }
    }
  }

  [[nodiscard]] const ElementRange& first_range() const {
    return std::get<ElementRange>(input_.sets[0]);
  }

  void append(const Step& step, bool is_optional) {
    if (!is_optional || input_.can_run(step)) {
      case_.add(step);
    }
  }

  /// Appends steps that have semicolons between them. Each is a verb, a key, and then the sets A, B
  /// and C or more keys. A verb that ends in ? is left out if the target cannot run it.
  void follow(std::string_view script) {
    std::istringstream steps{std::string(script)};
    for (std::string step; std::getline(steps, step, ';');) {
      std::istringstream in(step);
      const std::vector<std::string> words{std::istream_iterator<std::string>(in), {}};
      const std::string& verb = words.at(0);
      const std::string& key = words.at(1);
      if (verb == "add") {
        add(key, words.at(2));
      } else if (verb == "make") {
        // A count may fill a cache or empty a buffer, and so hide a bug or bring one out.
        add(key, words.at(2));
        if (chooses()) {
          extend(case_.steps, std::vector(2, Step{"PFCOUNT", key}));
        }
      } else if (verb == "add-again") {
        case_.add({"PFCOUNT", key});
        add(key, words.at(2), chooses() ? AddOrder::downwards : AddOrder::upwards);
        case_.add({"PFCOUNT", key});
      } else if (verb.starts_with("load")) {
        append(dump_and_load(key, words.at(2)), verb.ends_with('?'));
      } else {
        Step command(words.begin(), words.end());
        command[0] = verb.starts_with("merge") ? "PFMERGE" : "PFCOUNT";
        append(command, verb.ends_with('?'));
      }
    }
  }

  /// Merges A and B into "a" or into a new sketch, and gives the key of the result.
  std::string merge_two() {
    follow("make a A; make b B");
    if (!chooses()) {
      follow("merge a b");
      return "a";
    }
    follow(chooses() ? "merge d a b" : "merge d a; merge d b");
    return "d";
  }

  void random_steps() {
    Random random(input_.variant);
    for (std::uint64_t steps = random.between(2, 10); steps > 0; --steps) {
      append(random_law_step(random, first_range().size + 1), true);
    }
    case_ = with_law_checks(std::move(case_));
  }

  // A hash that skips some byte of some length counts each of these sets as one element.
  void elements_that_differ_in_one_byte() {
    constexpr std::size_t kShortLengths = 40;
    constexpr int kElements = 32;
    const std::size_t which = input_.variant % kByteVariants / 3;
    // The longest is past what 16 bits can count.
    constexpr auto kLongLengths = std::to_array<std::size_t>({67, 259, 1027, 4099, 65'539});
    const std::size_t length =
        which < kShortLengths ? which + 1 : kLongLengths.at(which - kShortLengths);
    const std::size_t in_a_row = length == kLongLengths.back() ? 1 : kShortLengths;
    const char filling = std::array{'x', '\0', '\xee'}.at(input_.variant % 3);
    std::vector<Step> adds(1, Step{"PFADD", "lengths"});
    for (std::size_t back = 0; back < length; back += 1 + back / in_a_row * back) {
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
      append(step, true);
      case_.add({"PFCOUNT", step[1]});
    }
  }

  void one_at_a_time() {
    constexpr int kAdds = 12;
    follow("add k A; count k");
    for (int i = 0; i < kAdds; ++i) {
      case_.add({"PFADD", "k", first_range().prefix + "new" + std::to_string(i)});
      follow("count k");
    }
    add("k", "A");
  }

  // A bug in loading may show only once the sketch is used.
  void dumping_and_loading() {
    follow("make a A");
    follow(chooses() && input_.can_run({"PFMERGE", "a", "b"}) ? "add b B; merge a b" : "");
    follow("load a loaded");
    follow(chooses() && input_.can_run({"PFMERGE", "a", "c"})
               ? "add c C; count a; merge a c; count a; count loaded; merge loaded c; count loaded"
               : "count a; add a C; count a; count loaded; add loaded C; count loaded");
  }

  const LawInput& input_;
  std::uint64_t unread_variant_;
  Case case_;
};

Case LawCase::of(Law law) && {
  switch (law) {
    case Law::answers:
      random_steps();
      break;
    case Law::empty:
      case_.add({"PFADD", "a"});
      follow("count a; merge? b a; count b; count? a b; load? a c; count c");
      break;
    case Law::near:
      elements_that_differ_in_one_byte();
      break;
    case Law::changed:
      one_at_a_time();
      break;
    case Law::order:
      add("k", chooses() ? "ABC" : "CBA", AddOrder::downwards);
      follow("count k; add all ABC; count all");
      break;
    case Law::merge_keeps_all:
      follow("add-again " + merge_two() + " AB");
      break;
    case Law::merge_equals_adding: {
      const std::string merged = merge_two();
      const bool adds_more = chooses();
      add(merged, adds_more ? "C" : "");
      follow("count " + merged + (adds_more ? "; add all ABC" : "; add all AB") + "; count all");
      break;
    }
    case Law::idempotent:
      follow("make a AB");
      follow(chooses() ? "make b AB" : "make b B");
      follow(chooses() ? "merge a b" : "");
      follow("count a; merge a b; count a");
      break;
    case Law::sources_alone:
      // Memory that a source shares with the result shows once the result changes.
      follow("add a A; add b B; count a; count a; count b; count b");
      follow(chooses() ? "count? a b; load? b d; merge? d a" : "merge? d a");
      follow(chooses() ? "add d C" : "");
      follow("merge? d b; add d C; count a; count b");
      break;
    case Law::union_count:
      follow("make a A; make b B");
      follow(chooses() ? "make c C; count a b c; merge d a b c" : "count a b; merge d a b");
      follow("count d");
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

Case case_of_all_laws(const LawInput& input) { return LawCase(input).of_all_laws(); }

Case case_of_subsets(const LawInput& input) { return LawCase(input).of_subsets(); }

Case case_of_every_size(const LawInput& input) { return LawCase(input).of_every_size(); }

Case case_of_steady_counts(std::uint64_t batch, const LawInput& input) {
  const auto& all = std::get<ElementRange>(input.sets[0]);
  Case whole;
  for (std::uint64_t done = 0; done < all.size; done += batch) {
    add_range(whole, "k", {all.prefix, 1 + done, batch});
    whole.add({"PFCOUNT", "k"});
  }
  return whole;
}

Case with_precisions(const Case& source, unsigned others,
                     const std::map<std::string, unsigned>& chosen) {
  Case whole;
  std::set<std::string> made;
  for (const Step& step : source.steps) {
    const bool loads = is_word(step[0], "COPY");
    const std::string key = step.at(loads ? 2 : 1).bytes();
    if (made.insert(key).second && !loads) {
      whole.add(new_sketch(key, chosen.contains(key) ? chosen.at(key) : others));
    }
    whole.add(step);
  }
  return whole;
}

}  // namespace hllcheck::conformance
