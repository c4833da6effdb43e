#include "conformance/laws/laws.hpp"

namespace hllcheck::conformance {
namespace {

Topic laws_topic() {
  Topic topic{"law", Level::laws, "", mapped(kLaws, [](const LawFacts& facts) {
                return Check{
                    .id = std::string(facts.name),
                    .sentence = std::string(facts.sentence),
                    .check = [law = facts.law](CheckContext& context) { check_law(context, law); },
                    .law = facts.law};
              })};
  const auto id_of = [](Setting setting) { return std::string(facts_of(setting).name); };
  extend(topic.requirements,
         {{"growth", "No pattern of calls makes a sketch much larger than its elements need.",
           check_growth},
          {id_of(Setting::each_precision), "The laws hold at each precision that it offers.",
           check_laws_at_each_precision},
          {id_of(Setting::mixed_precisions),
           "The laws hold when sketches of different precisions are merged, in any order.",
           check_laws_of_mixed_precisions},
          {id_of(Setting::high_ranks), "The laws hold for every rank, and for huge sets.",
           check_laws_of_high_ranks}});
  return topic;
}

Topic stored_topic() {
  return {
      kStoredTopic,
      Level::laws,
      "",
      {{"count", "A sketch that the base stored loads, and keeps its count.", check_stored_counts},
       {"elements", "Adding the same elements to a sketch that the base stored changes nothing.",
        check_stored_elements}}};
}

Topic generic_accuracy_topic() {
  return {
      "accuracy",
      Level::any_accuracy,
      "",
      {
          {"small-sets", "From one element up, errors have no bias and the theory's spread.",
           check_small_sets},
          {"large-sets", "Sets that fill the registers are counted as well as the theory says.",
           check_large_sets},
          {"changes", "A change of representation brings no bias or spread.", check_around_changes},
          {"millions", "Millions of elements are counted as well as thousands.", check_millions},
          {"overlaps", "Unions of overlapping sets are counted as well as single sets.",
           check_overlaps},
          {"ids", "Counters, UUIDs and long common prefixes are counted as well as any ids.",
           check_ids},
          {"each-precision", "At each precision, counts are as accurate as the theory says.",
           check_accuracy_at_each_precision},
          {"mixed-precisions", "A merge of two precisions is as accurate as the lower one.",
           check_accuracy_of_mixed_precisions},
          {"ranks", "A hash of any rank counts as one element, and raises a lower register.",
           check_each_rank},
          {"huge-counts",
           "Up to 10^15 elements are counted as well as thousands, also after a merge or a load.",
           check_huge_counts},
      }};
}

}  // namespace

const Catalogue& generic_checks() {
  static const Catalogue kAll({laws_topic(), stored_topic(), generic_accuracy_topic()},
                              " is no requirement or level of the generic profile; conform --list "
                              "--profile generic shows them");
  return kAll;
}

}  // namespace hllcheck::conformance
