#include "harness/case/circumstance.hpp"

#include <algorithm>
#include <map>

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

struct CircumstanceList {
  std::vector<CircumstanceFacts> facts;
  std::vector<Circumstance> all;
  std::map<Trait, Circumstances> with_trait;
  std::map<Circumstance, Circumstances> conflicts;
  std::map<Circumstance, Circumstances> slowed_by;
};

CircumstanceList& the_list() {
  static CircumstanceList list;
  return list;
}

bool holds_word(std::string_view words, std::string_view word) {
  return (" " + std::string(words) + " ").find(" " + std::string(word) + " ") != std::string::npos;
}

void relate_both_ways(std::map<Circumstance, Circumstances>& relation, Circumstance one,
                      const std::string& words) {
  relation.try_emplace(one);
  for (const Circumstance other : circumstances_named(words).list()) {
    if (other != one) {
      relation[one].add(other);
      relation[other].add(one);
    }
  }
}

}  // namespace

void list_circumstances(std::vector<CircumstanceFacts> all) {
  CircumstanceList& list = the_list() = {std::move(all)};
  while (list.all.size() < list.facts.size()) {
    list.all.push_back(static_cast<Circumstance>(list.all.size()));
  }
  for (const Circumstance one : list.all) {
    const CircumstanceFacts& facts = facts_of(one);
    for (const Trait trait : facts.traits) {
      list.with_trait[trait].add(one);
    }
    relate_both_ways(list.conflicts, one,
                     std::string(facts.takes) + " " + std::string(facts.conflicts));
    relate_both_ways(list.slowed_by, one, std::string(facts.slowed_by));
  }
}

bool CircumstanceFacts::has(Trait trait) const { return contains(traits, trait); }

bool Circumstances::has(Trait trait) const {
  const auto found = the_list().with_trait.find(trait);
  return found != the_list().with_trait.end() && has_any(found->second);
}

std::vector<Circumstance> Circumstances::list() const {
  std::vector<Circumstance> held;
  std::ranges::copy_if(the_list().all, std::back_inserter(held),
                       [&](Circumstance one) { return has(one); });
  return held;
}

std::span<const Circumstance> all_circumstances() { return the_list().all; }

const CircumstanceFacts& facts_of(Circumstance circumstance) {
  return the_list().facts.at(static_cast<std::size_t>(circumstance));
}

std::optional<Circumstance> circumstance_named(std::string_view name) {
  for (const Circumstance one : all_circumstances()) {
    if (facts_of(one).name == name) {
      return one;
    }
  }
  return std::nullopt;
}

Circumstances circumstances_named(std::string_view words) {
  Circumstances named;
  for (std::size_t at = 0, end = 0; at < words.size(); at = end + 1) {
    end = std::min(words.find(' ', at), words.size());
    const std::string_view word = words.substr(at, end - at);
    for (const Circumstance one :
         word.empty() ? std::span<const Circumstance>() : all_circumstances()) {
      if (word == "*" || word == facts_of(one).name || holds_word(facts_of(one).takes, word)) {
        named.add(one);
      }
    }
  }
  return named;
}

std::optional<Circumstance> conflict_of(Circumstance one, Circumstances others) {
  const Circumstances conflicts = the_list().conflicts.at(one);
  for (const Circumstance other :
       others.has_any(conflicts) ? others.list() : std::vector<Circumstance>()) {
    if (conflicts.has(other)) {
      return other;
    }
  }
  return std::nullopt;
}

bool is_slowed_by(Circumstance one, Circumstances others) {
  return others.has_any(the_list().slowed_by.at(one));
}

std::string names_of(Circumstances circumstances) {
  std::vector<std::string> names;
  for (const Circumstance one : circumstances.list()) {
    names.emplace_back(facts_of(one).name);
  }
  return joined(names, " ");
}

std::string phrase_of(Circumstances circumstances) {
  std::vector<std::string> phrases;
  for (const Circumstance one : circumstances.list()) {
    phrases.emplace_back(facts_of(one).phrase);
  }
  // So many are left only of a case that could not be shrunk.
  return phrases.size() > 3 ? "in the circumstances that its case lists" : joined(phrases, " and ");
}

}  // namespace hllcheck::harness
