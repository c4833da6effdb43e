#include <gmock/gmock.h>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance {
namespace {

CheckOutcome outcome_on(const Misbehaviour& bug, const Check& check) {
  TargetState state;
  return run_check(check, {std::make_unique<FakeTarget>("fake", bug)}, {}, state);
}

CheckOutcome outcome_of_checker(const Checker& checker, const Misbehaviour& bug = behave) {
  return outcome_on(bug, {"topic.name", "PFCOUNT is correct.", checker});
}

std::optional<Failure> count_one_too_many(const hll::Command& command, hll::Model& /*model*/,
                                          hll::Reply& reply) {
  reply.number += command[0] == "PFCOUNT" ? 1 : 0;
  return std::nullopt;
}

TEST(RunCheck, RepliesToASetUpAreNoEvidence) {
  const auto only_sets_up = [](CheckContext& context) {
    context.start().need({"PFADD", "k", "a"});
  };
  EXPECT_EQ(outcome_of_checker(only_sets_up).result(), Result::not_tested);
  EXPECT_EQ(outcome_of_checker(judged(Aspect::replies, "SET k text")).result(), Result::not_tested);
  EXPECT_EQ(outcome_of_checker([](CheckContext& /*context*/) {}).result(), Result::not_tested);
}

TEST(RunCheck, AComparedReplyPassesOrFails) {
  const Checker scenario = [](CheckContext& context) {
    context.start().expect({"PFCOUNT", "k"}, 0);
  };
  for (const Checker& checker : {scenario, judged(Aspect::replies, "PFADD k a; PFCOUNT k")}) {
    EXPECT_EQ(outcome_of_checker(checker).result(), Result::passed);
    const CheckOutcome failed = outcome_of_checker(checker, count_one_too_many);
    ASSERT_EQ(failed.result(), Result::failed);
    EXPECT_EQ(failed.finding->id, "topic.name");
    EXPECT_EQ(failed.finding->title, "The requirement \"PFCOUNT is correct\" is not met");
    EXPECT_TRUE(failed.finding->evidence.confirmed);
  }
}

TEST(RunCheck, ADifferenceInAnotherAspectDoesNotFailIt) {
  EXPECT_EQ(
      outcome_of_checker(judged(Aspect::registers, "PFADD k a; PFCOUNT k"), count_one_too_many)
          .result(),
      Result::passed);
}

TEST(RunCheck, ACaseThatTheTargetLacksIsNamedAndOneThatItRefusesIsAGap) {
  const auto two_cases = [](CheckContext& context) {
    context.judge(Aspect::replies, "PFADD k a");
    context.judge(Aspect::replies, "PFDEBUG ENCODING k");
    context.judge(Aspect::replies, "PFMERGE d");
  };
  const CheckOutcome lacking = outcome_of_checker(two_cases);
  EXPECT_EQ(lacking.result(), Result::passed);
  EXPECT_EQ(lacking.detail, "1 case skipped: " + lack_of("PFDEBUG").reason);

  const auto deny_merging = [](const hll::Command& command, hll::Model& /*model*/,
                               hll::Reply& reply) {
    reply = command[0] == "PFMERGE" ? hll::Reply::error("NOPERM no") : reply;
    return std::optional<Failure>();
  };
  EXPECT_TRUE(outcome_of_checker(two_cases, deny_merging).is_gap());
}

TEST(RunCheck, ATargetThatHasHungTooOftenIsNotAskedAgain) {
  TargetState state;
  state.hangs_left = 0;
  const Check check{"topic.name", "PFCOUNT is correct.", [](CheckContext& /*context*/) { FAIL(); }};
  EXPECT_TRUE(run_check(check, {std::make_unique<FakeTarget>()}, {}, state).is_gap());
}

// It has a type of its own, and PFADD without elements makes no key.
std::optional<Failure> keep_a_type_of_its_own(const hll::Command& command, hll::Model& model,
                                              hll::Reply& reply) {
  if (command[0] == "TYPE" && reply.text == "string") {
    const bool is_empty = model.run({"PFCOUNT", command[1]}).reply == hll::Reply::integer(0);
    reply.text = is_empty ? "none" : "hyperloglog";
  }
  return std::nullopt;
}

TEST(RunCheck, ShrinkingDoesNotTurnOneBugIntoAnother) {
  const CheckOutcome outcome =
      outcome_on(keep_a_type_of_its_own, *redis_checks().find("types.is-a-string"));
  ASSERT_EQ(outcome.result(), Result::failed);
  EXPECT_THAT(outcome.finding->actual.what, testing::HasSubstr("hyperloglog"));
}

TEST(Catalogue, PicksByIdTopicLevelOrNumber) {
  const auto ids = [](const std::vector<std::string>& names) {
    return mapped(redis_checks().select(names), &Check::id);
  };
  EXPECT_THAT(ids({" Types.Is-A-String "}), testing::ElementsAre("types.is-a-string"));
  EXPECT_THAT(ids({"types"}), testing::Each(testing::StartsWith("types.")));
  EXPECT_EQ(ids({"1"}), ids({"commands"}));
  EXPECT_THROW(ids({"types", "nonsense"}), InputError);
  EXPECT_LT(redis_checks().select().size(), redis_checks().select({}, true).size());
}

}  // namespace
}  // namespace hllcheck::conformance
