#include "conformance/laws/laws.hpp"

#include <gmock/gmock.h>

#include "conformance/laws/id_shapes.hpp"
#include "conformance/laws/law_cases.hpp"
#include "harness/run/run_case.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance::laws_test {
namespace {

using testing::HasSubstr;

// What a library does wrong after each command of one name.
struct Bug {
  std::string command;
  std::function<void(const hll::Command&, hll::Model&, hll::Reply&)> effect;
};

Bug counting(const std::function<std::int64_t(std::int64_t)>& instead) {
  return {"PFCOUNT", [instead](const hll::Command& /*command*/, hll::Model& /*model*/,
                               hll::Reply& reply) { reply.number = instead(reply.number); }};
}

Bug also_running(const char* name, const std::function<hll::Command(const hll::Command&)>& more) {
  return {name, [more](const hll::Command& command, hll::Model& model, hll::Reply& /*reply*/) {
            model.run(more(command));
          }};
}

// The oracle has 2^14 registers, so it meets the bounds of a lower precision, whose sets are small.
Subject library_with(const Bug& bug = {}, LawTerms terms = {.precision = 6}) {
  auto target = std::make_unique<FakeTarget>(
      "fake", [bug](const hll::Command& command, hll::Model& model, hll::Reply& reply) {
        if (command[0] == bug.command) {
          bug.effect(command, model, reply);
        }
        return std::optional<Failure>();
      });
  target->own_facts().features.add(Feature::copy);
  return {.target = std::move(target), .laws = terms};
}

CheckOutcome outcome_of(std::string_view id, const Subject& subject, TargetState&& state = {}) {
  return run_check(*generic_checks().find(id), subject, {}, state);
}

LawInput three_sets(std::uint64_t variant, bool can_run = true) {
  return {{ElementRange{"e", 1, 20}, ElementRange{"e", 15, 30}, ElementRange{"e", 40, 10}},
          variant,
          [can_run](const Step& /*step*/) { return can_run; }};
}

TEST(LawCases, EachTestsItsLawAndACorrectLibraryBreaksNone) {
  CaseRunner runner(library_with(), Duration(5000));
  for (const LawFacts& facts : kLaws) {
    if (facts.law == Law::one_element) {
      continue;  // it is not tested on three sets
    }
    std::size_t tests = 0;
    for (const std::uint64_t variant : {0U, 5U, 10U, 31U}) {
      const JudgedCase judged = run_case(runner, case_for(facts.law, three_sets(variant)), {});
      EXPECT_THAT(judged.differences(), testing::IsEmpty()) << facts.name << " " << variant;
      tests += judged.judgements.at({0}).law_tests.at(static_cast<std::size_t>(facts.law));
    }
    EXPECT_GT(tests, 0U) << facts.name;
  }
}

TEST(LawCases, OptionalStepsAreLeftOutWhereTheyCannotRun) {
  const Case bare{
      {Step{"PFADD", "a"}, Step{"PFCOUNT", "a"}, Step{"PFCOUNT", "b"}, Step{"PFCOUNT", "c"}}};
  EXPECT_EQ(case_for(Law::empty, three_sets(0, false)), bare);
  EXPECT_EQ(case_for(Law::empty, three_sets(0)).steps.size(), 7U);
}

TEST(LawCases, TheCaseOfAllLawsTestsMergingAndLoadingInEachOfItsForms) {
  CaseRunner runner(library_with(), Duration(5000));
  for (std::uint64_t variant = 0; variant < 128; ++variant) {
    const JudgedCase judged = run_case(runner, case_of_all_laws(three_sets(variant)), {});
    EXPECT_THAT(judged.differences(), testing::IsEmpty()) << variant;
    const auto tests = [&](Law law) {
      return judged.judgements.at({0}).law_tests.at(static_cast<std::size_t>(law));
    };
    EXPECT_GT(tests(Law::merge_keeps_all) + tests(Law::load_keeps_all), 0U) << variant;
  }
}

TEST(LawCases, EachSketchGetsItsPrecisionBeforeItsFirstUse) {
  EXPECT_EQ(
      with_precisions(parse_steps("PFADD a x; PFMERGE d a; COPY d e REPLACE; PFCOUNT e"), 6,
                      {{"d", 9}}),
      parse_steps(
          "NEWSKETCH a 6; PFADD a x; NEWSKETCH d 9; PFMERGE d a; COPY d e REPLACE; PFCOUNT e"));
}

// The small sets come first, and one broken law ends the rounds.
bool is_found_broken(Law law, const Bug& bug) {
  TargetState state;
  run_check(*generic_checks().find("law." + std::string(facts_of(law).name)), library_with(bug), {},
            state);
  return contains(mapped(state.log.all(), &Observation::signature), signature_of(law));
}

TEST(LawProperties, EachBugBreaksItsLaw) {
  const auto adding_to_the_source = [](const hll::Command& merge) {
    return hll::Command{"PFADD", merge.back(), "stray"};
  };
  const auto adding_to_the_result = [](const hll::Command& merge) {
    return hll::Command{"PFADD", merge[1], "stray"};
  };
  const auto adding_a_stray = [](const hll::Command& load) {
    return hll::Command{"PFADD", load[2], "stray"};
  };
  const std::map<Law, Bug> bugs{
      {Law::empty, counting([](std::int64_t count) { return std::max<std::int64_t>(count, 1); })},
      {Law::one_element, counting([](std::int64_t count) { return count == 1 ? 0 : count; })},
      {Law::count_again, counting([calls = 0](std::int64_t count) mutable {
         return count + (count > 2 ? ++calls % 2 : 0);
       })},
      {Law::changed,
       {"PFADD", [](const hll::Command& /*command*/, hll::Model& /*model*/,
                    hll::Reply& reply) { reply.number = 0; }}},
      {Law::merge_equals_adding, also_running("PFMERGE", adding_to_the_result)},
      {Law::sources_alone, also_running("PFMERGE", adding_to_the_source)},
      {Law::load_keeps_count, also_running("COPY", adding_a_stray)}};
  for (const auto& [law, bug] : bugs) {
    EXPECT_TRUE(is_found_broken(law, bug)) << facts_of(law).name;
  }
}

TEST(LawProperties, ARunningEstimatorIsNotHeldToTheOrderLaw) {
  EXPECT_EQ(outcome_of("law.order", library_with({}, {.has_history = true})).result(),
            Result::not_supported);
}

TEST(GenericAccuracy, ACorrectLibraryPassesWithItsCurves) {
  const CheckOutcome outcome = outcome_of("accuracy.small-sets", library_with());
  EXPECT_EQ(outcome.result(), Result::passed);
  EXPECT_THAT(outcome.detail, testing::StartsWith("over 500 sets, the worst bias is "));
  EXPECT_EQ(outcome.record.curves.size(), 4U);
}

TEST(GenericAccuracy, ABiasFailsWithACaseThatEndsInItsOnlyCount) {
  const Bug too_high =
      counting([](std::int64_t count) { return count < 8 ? count : count * 3 / 2; });
  const Finding finding = outcome_of("accuracy.small-sets", library_with(too_high)).finding.value();
  EXPECT_THAT(finding.actual.what, HasSubstr("over 500 sets of 8 elements"));
  const std::vector<Step>& steps = finding.evidence.shown_by.content.steps;
  EXPECT_EQ(std::ranges::find(steps, Step{"PFCOUNT", "k"}), steps.end() - 1);
}

TEST(GenericAccuracy, ChangesOfRepresentationAreTestedOnlyWhereSomeWereFound) {
  EXPECT_EQ(outcome_of("accuracy.changes", library_with()).result(), Result::not_supported);
  EXPECT_THAT(outcome_of("accuracy.changes", library_with(), {.changes = {20}}).detail,
              testing::StartsWith("at 20 elements: over 500 sets"));
}

TEST(Representations, FindsTheExactSizeAtWhichTheDumpJumps) {
  const Bug jump{"GET", [](const hll::Command& get, hll::Model& model, hll::Reply& reply) {
                   const bool is_large = model.run({"PFCOUNT", get[1]}).reply.value().number >= 77;
                   reply = hll::Reply::bulk(std::string(is_large ? 4000 : 10, 'x'));
                 }};
  EXPECT_THAT(changes_of_representation(library_with(jump), Duration(5000)),
              testing::ElementsAre(77U));
}

// Like a library whose count or dump empties the buffer that would make it leave its list.
TEST(Representations, TheSearchDoesNotDisturbTheSketch) {
  const Bug jump{
      "GET", [](const hll::Command& get, hll::Model& model, hll::Reply& reply) {
        const bool is_first = model.run({"PFADD", get[1], "dumped"}).reply.value().number == 1;
        const bool is_large = model.run({"PFCOUNT", get[1]}).reply.value().number > 77;
        reply = hll::Reply::bulk(std::string(is_first && is_large ? 4000 : 10, 'x'));
      }};
  EXPECT_THAT(changes_of_representation(library_with(jump), Duration(5000)),
              testing::ElementsAre(77U));
}

TEST(Measurement, GivesTheBiasTheSpreadAndTheWorstSet) {
  const CountedCase set = set_counted_at("e", {10, 100}, 50);
  ASSERT_THAT(mapped(set.counts, &CountedCase::Count::step), testing::ElementsAre(1U, 4U));
  Measurement sizes;
  for (const std::int64_t count : {101, 93, 100, 100}) {
    std::vector replies(5, hll::Reply::integer(10));
    replies.back().number = count;
    add_errors(sizes, set, replies, [](std::int64_t got, std::uint64_t truth) {
      return static_cast<double>(got) / static_cast<double>(truth) - 1;
    });
  }
  NearestToBounds nearest;
  nearest.add_sets(4);
  nearest.add(sizes.back().errors, 0.02, 0.05);
  nearest.add(sizes.back().errors, 0.1, 0.04);
  nearest.add(sizes.front().errors, 0.001, 0.001);
  EXPECT_EQ(nearest.text(),
            "over 4 sets, the worst bias is 1.50% (limit 2.00%) and the worst spread is 3.54% "
            "(limit 4.00%)");
  EXPECT_EQ(sizes.back().errors.worst(), 1U);
}

TEST(IdShapes, EachGivesDistinctIds) {
  for (const IdShape& shape : id_shapes()) {
    Step step;
    shape.append(step, 250, 549);
    const hll::Command ids = expand(step);
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), 300U) << shape.name;
  }
}

}  // namespace
}  // namespace hllcheck::conformance::laws_test
