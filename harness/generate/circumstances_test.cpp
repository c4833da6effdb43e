#include <gtest/gtest.h>

#include <map>
#include <set>

#include "harness/case/case_file.hpp"
#include "harness/generate/generator.hpp"
#include "harness/generate/sweep.hpp"
#include "harness/generate/text_elements.hpp"
#include "harness/judge/prediction.hpp"
#include "harness/shrink/shrinker.hpp"
#include "hll/hash.hpp"

namespace hllcheck::harness {
namespace {

TEST(Circumstances, EachIsDrawnWithoutAConflictAndIsAlsoLeftOut) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    const std::vector<Circumstances> sets = draw_combinations(random);
    std::map<Circumstance, std::size_t> uses;
    for (const Circumstances set : sets) {
      for (const Circumstance one : set.list()) {
        ++uses[one];
        EXPECT_FALSE(conflict_of(one, set)) << names_of(set);
        EXPECT_LE(uses[one], sets.size() / 2);
      }
    }
    for (const Circumstance one : all_circumstances()) {
      EXPECT_NE(uses.contains(one), facts_of(one).has(Trait::apart)) << facts_of(one).name;
    }
    EXPECT_GT(uses.size(), 50U);
  }
}

TEST(Circumstances, TheirSweepReachesEveryClassOfInput) {
  Cases cases;
  sweep_for_circumstances(cases);
  std::set<hll::InputClass> found;
  for (const Case& source : cases) {
    const Plan plan = make_plan(source, false);
    const CasePrediction prediction(plan, hll::Model());
    for (std::size_t at = 0; at < prediction.size(); ++at) {
      found.insert(is_pf_command(plan.exchanges[at].command) ? prediction[at].input
                                                             : hll::InputClass::unknown);
    }
  }
  EXPECT_EQ(found.size(), static_cast<std::size_t>(hll::InputClass::unknown) + 1);
}

TEST(Circumstances, LargeCommandsMeetTheSameValuesWhetherSetOrPfaddMadeThem) {
  const auto stored_by = [](bool may_set) {
    Cases cases;
    sweep_large_commands(cases, may_set);
    EXPECT_EQ(make_plan(cases.front()).needs.has(Feature::load), may_set);
    hll::Model model;
    for (const Step& step : cases.front().steps) {
      model.run(expand(step));
    }
    return mapped(make_plan(cases.front()).keys,
                  [&](const std::string& key) { return std::string(model.stored(key).value()); });
  };
  EXPECT_EQ(stored_by(true).size(), 271U);
  EXPECT_TRUE(stored_by(true) == stored_by(false));
}

TEST(Circumstances, ShrinkingKeepsThoseThatAreNeededAndAFileHoldsThem) {
  const Case small =
      shrink({{Step{"PFCOUNT", "k"}}, circumstances_named("cluster lfu script watched")},
             [](const Case& one) {
               return one.circumstances.has_any(circumstances_named("lfu")) &&
                              one.circumstances.has_any(circumstances_named("script"))
                          ? Attempt::still_fails
                          : Attempt::passes;
             });
  EXPECT_EQ(names_of(read_case(to_text(CaseFile{small}), "").content.circumstances), "lfu script");
}

TEST(TextElements, ReachEveryRank) {
  for (std::uint8_t rank = 1; rank <= hll::kMaxRank; ++rank) {
    const std::uint64_t wanted = hll::hash(hll::element_for({rank * 321U, rank}));
    const std::string text = text_with_hash(wanted);
    EXPECT_EQ(hll::hash(text), wanted);
    EXPECT_TRUE(std::ranges::all_of(text, [](char c) { return c >= '!' && c <= '~'; }));
  }
}

}  // namespace
}  // namespace hllcheck::harness
