#include "harness/case/circumstance.hpp"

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

bool Circumstances::has(Trait trait) const {
  const auto found = the_list().with_trait.find(trait);
  return found != the_list().with_trait.end() && has_any(found->second);
}

std::vector<Circumstance> Circumstances::list() const {
  return filtered(the_list().all, [&](Circumstance one) { return has(one); });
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
  for (const std::string_view word : split_at(words)) {
    for (const Circumstance one : all_circumstances()) {
      if (word == "*" || word == facts_of(one).name ||
          contains(split_at(facts_of(one).takes), word)) {
        named.add(one);
      }
    }
  }
  return named;
}

std::optional<Circumstance> conflict_of(Circumstance one, Circumstances others) {
  const Circumstances conflicts = others.shared_with(the_list().conflicts.at(one));
  return conflicts.empty() ? std::nullopt : std::optional(conflicts.list().front());
}

bool is_slowed_by(Circumstance one, Circumstances others) {
  return others.has_any(the_list().slowed_by.at(one));
}

std::string names_of(Circumstances circumstances) {
  const auto name = [](Circumstance one) { return std::string(facts_of(one).name); };
  return joined(mapped(circumstances.list(), name), " ");
}

std::string phrase_of(Circumstances circumstances) {
  const auto phrase = [](Circumstance one) { return std::string(facts_of(one).phrase); };
  const std::vector<std::string> phrases = mapped(circumstances.list(), phrase);
  // Only a case that could not be shrunk has more than three.
  return phrases.size() > 3 ? "in the circumstances listed in the case"
                            : listed_with(phrases, " and ");
}

}  // namespace hllcheck::harness
