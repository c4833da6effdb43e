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
         {{"growth",
           "A sketch does not grow much larger than its elements need, whatever the sequence of "
           "calls.",
           check_growth},
          {id_of(Setting::each_precision),
           "The laws are true at every precision that the target supports.",
           check_laws_at_each_precision},
          {id_of(Setting::mixed_precisions),
           "The laws are true when sketches of different precisions are merged, in any order.",
           check_laws_of_mixed_precisions},
          {id_of(Setting::high_ranks),
           "The laws are true for raw hashes of every rank, and for very large sets.",
           check_laws_of_high_ranks}});
  return topic;
}

Topic stored_topic() {
  return {
      kStoredTopic,
      Level::laws,
      "",
      {{"count", "A sketch stored by the base version can be loaded, and has the same count.",
        check_stored_counts},
       {"elements",
        "Adding the same elements again to a sketch stored by the base version changes nothing.",
        check_stored_elements}}};
}

Topic generic_accuracy_topic() {
  return {
      "accuracy",
      Level::any_accuracy,
      "",
      {
          {"small-sets",
           "Counts of small sets, from one element up, are unbiased and as accurate as the theory "
           "predicts.",
           check_small_sets},
          {"large-sets",
           "Counts of sets that fill the registers are as accurate as the theory predicts.",
           check_large_sets},
          {"changes",
           "Counts stay accurate when a sketch changes its representation, such as from sparse to "
           "dense.",
           check_around_changes},
          {"millions", "Counts of millions of elements are as accurate as the theory predicts.",
           check_millions},
          {"overlaps",
           "Counts of unions of overlapping sets are as accurate as counts of single sets.",
           check_overlaps},
          {"ids",
           "Counts are accurate for realistic elements, such as counters, UUIDs and URLs with a "
           "long common prefix.",
           check_ids},
          {"each-precision", "At every precision, counts are as accurate as the theory predicts.",
           check_accuracy_at_each_precision},
          {"mixed-precisions",
           "After sketches of two precisions are merged, the count is as accurate as the lower "
           "precision allows.",
           check_accuracy_of_mixed_precisions},
          {"ranks",
           "A raw hash of any rank counts as one element, and raises a register that holds a lower "
           "rank.",
           check_each_rank},
          {"huge-counts",
           "Counts of up to 10^15 elements are as accurate as the theory predicts, also after a "
           "merge or a load.",
           check_huge_counts},
      }};
}

}  // namespace

const Catalogue& generic_checks() {
  static const Catalogue kAll(
      {laws_topic(), stored_topic(), generic_accuracy_topic()},
      " is not a requirement or level of the generic profile. For the valid names, run the conform "
      "command with --list and --profile generic");
  return kAll;
}

}  // namespace hllcheck::conformance
