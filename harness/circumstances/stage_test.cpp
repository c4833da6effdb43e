#include "harness/circumstances/stage.hpp"

#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "harness/circumstances/record.hpp"
#include "harness/circumstances/stager.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::harness::stage_test {
namespace {

using testing::Contains;
using testing::ElementsAre;

Circumstance named(std::string_view name) { return circumstance_named(name).value(); }

bool always(Stage& /*stage*/) { return true; }
bool asks_for_the_time(Stage& stage) { return !stage.admin->ask({"TIME"}).is_error(); }

class StageOnAFakeServer : public testing::Test {
 protected:
  /// The stage has one circumstance. It borrows the facts of a real one.
  Stage& set_up(const Witness& witness, const std::function<void(Stage&)>& prepare = {},
                const char* name = "tcp") {
    stage.reset();
    circumstance = named(name);
    record =
        CircumstanceRecord{.facts = facts_of(circumstance), .set_up = prepare, .witness = witness};
    stage.emplace(target, HostOptions{}).set_up(*record);
    stage->end_set_up();
    return *stage;
  }

  Transcript run(bool stepwise = false) { return stage->run(plan, plan.exchanges, stepwise); }

  /// Both by the name of the command.
  std::map<std::string, hll::Reply> replies;
  std::map<std::string, Failure> failures;
  std::vector<std::string> received;
  FakeTarget target{"fake",
                    [this](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
                      const std::string& name = command[0];
                      received.push_back(joined(command, " "));
                      reply = replies.contains(name) ? replies[name] : reply;
                      return failures.contains(name) ? std::optional(failures[name]) : std::nullopt;
                    }};
  Plan plan =
      make_plan({{Step{"PFADD", "a", "x"}, Step{"PFCOUNT", "a"}, Step{"EXISTS", "a"}}}, false);
  Circumstance circumstance{};
  std::optional<CircumstanceRecord> record;
  std::optional<Stage> stage;
};

TEST_F(StageOnAFakeServer, WrappersApplyFromTheOutsideInAndOnlyToPfCommands) {
  set_up(always, [](Stage& staged) {
    staged.key_prefix = "p:";
    for (const Layer layer : {Layer::watch, Layer::state}) {
      const hll::Command mark{layer == Layer::state ? "OUTER" : "INNER"};
      staged.wrap(layer, [mark](Call call, const NextLayer& next) {
        return send_between(mark, std::move(call), next, mark);
      });
    }
  });
  EXPECT_THAT(run().replies,
              testing::AllOf(testing::SizeIs(3), testing::Each(hll::Reply::integer(1))));
  EXPECT_THAT(joined(received, "; "),
              testing::HasSubstr("OUTER; INNER; PFCOUNT p:a; INNER; OUTER; EXISTS p:a"));
  EXPECT_THAT(received, Contains("DEL p:k p:a"));
}

TEST_F(StageOnAFakeServer, AWitnessIsAskedUntilItHolds) {
  int asked = 0;
  set_up([&](Stage& /*stage*/) { return ++asked == 2; });
  EXPECT_FALSE(run().witnessed.has(circumstance));
  EXPECT_TRUE(run().witnessed.has(circumstance));
  EXPECT_TRUE(run().witnessed.has(circumstance));
  EXPECT_EQ(asked, 2);
}

TEST_F(StageOnAFakeServer, AServerThatCannotTellIsWithoutEvidence) {
  set_up(reports("role", "master"));
  const Transcript transcript = run();
  EXPECT_FALSE(transcript.witnessed.has(circumstance));
  EXPECT_TRUE(transcript.without_evidence.has(circumstance));
  EXPECT_FALSE(stage->needs_restart);
}

TEST_F(StageOnAFakeServer, AWitnessThatGetsItsConnectionClosedDoesNotFailTheCase) {
  failures["TIME"] = {Failure::Type::disconnect, "closes the connection"};
  set_up(asks_for_the_time);
  const Transcript transcript = run();
  EXPECT_FALSE(transcript.failure);
  EXPECT_EQ(transcript.replies.size(), 3U);
  EXPECT_TRUE(transcript.without_evidence.has(circumstance));
  EXPECT_TRUE(stage->needs_restart);
}

TEST_F(StageOnAFakeServer, ACrashUnderAWitnessIsBlamedOnTheLastPfCommand) {
  failures["TIME"] = crash_of("SIGSEGV");
  set_up(asks_for_the_time);
  const Transcript transcript = run(true);
  EXPECT_EQ(transcript.failure.value().signal, "SIGSEGV");
  EXPECT_EQ(transcript.failure->exchange, 1U);
}

TEST_F(StageOnAFakeServer, OnlyAStepwiseRunPinsACrash) {
  failures["EXISTS"] = crash_of("SIGSEGV");
  set_up(always);
  EXPECT_EQ(run().failure.value().exchange, std::nullopt);
  set_up(always);
  const Transcript transcript = run(true);
  EXPECT_EQ(transcript.failure.value().exchange, 2U);
  EXPECT_EQ(transcript.replies.size(), 2U);
}

TEST_F(StageOnAFakeServer, AFailedCleanUpEndsTheStageUnlessTheErrorIsExpected) {
  replies["DEL"] = replies["PFCOUNT"] = hll::Reply::error("TRYAGAIN later");
  set_up(always);
  EXPECT_EQ(run().replies.size(), 3U);
  EXPECT_TRUE(stage->needs_restart);
  set_up(always).ending_error = "TRYAGAIN";
  EXPECT_EQ(run().replies.size(), 1U);
  EXPECT_FALSE(stage->needs_restart);
}

TEST_F(StageOnAFakeServer, ThePauseComesBeforeTheFirstUseOfAWrittenKey) {
  std::vector<std::size_t> pauses;
  set_up(always, {}, "idle").at_pause.emplace_back([&] {
    pauses.push_back(stage->current.exchange);
  });
  EXPECT_TRUE(run().witnessed.has(circumstance));
  plan = make_plan({{Step{"PFADD", "a", "x"}, Step{"PFCOUNT", "b"}}}, false);
  EXPECT_FALSE(run().witnessed.has(circumstance));
  EXPECT_THAT(pauses, ElementsAre(1U));
}

TEST_F(StageOnAFakeServer, AWrongEffectCountsUnlessItsCommandFailed) {
  replies["PFADD"] = hll::Reply::error("OOM");
  set_up(always).wrap(Layer::effects, [&](Call call, const NextLayer& next) {
    stage->expect_effect([](const hll::Reply& /*reply*/) {
      return Contrast{Kind::state, "event"};
    });
    return next(std::move(call));
  });
  EXPECT_EQ(run().wrong_effect.value().exchange, 1U);
}

TEST_F(StageOnAFakeServer, ACopyThatLacksAKeyIsBlamedOnTheLastWrite) {
  Client* copy = set_up(always).client;
  stage->expect_copies("replica", ", on the replica", [&] { return copy; });
  EXPECT_FALSE(run().wrong_effect);
  copy = &stage->start_server("replica", {});
  const WrongEffect wrong = run().wrong_effect.value();
  EXPECT_EQ(wrong.exchange, 0U);
  EXPECT_THAT(wrong.contrast.actual, testing::EndsWith(", on the replica"));
}

TEST_F(StageOnAFakeServer, CountersMustGrowAfterTheSetUp) {
  for (const Witness& witness : {has_grown("expired_keys"), was_called("client|reply")}) {
    replies["INFO"] = hll::Reply::bulk("expired_keys:4\r\ncmdstat_client:calls=4,usec=1\r\n");
    set_up(witness);
    EXPECT_FALSE(run().witnessed.has(circumstance));
    replies["INFO"] = hll::Reply::bulk("expired_keys:5\r\ncmdstat_client:calls=5,usec=1\r\n");
    EXPECT_TRUE(run().witnessed.has(circumstance));
  }
}

TEST_F(StageOnAFakeServer, InfoIsNotReadForAWitnessThatDoesNotNeedIt) {
  set_up(always);
  run();
  EXPECT_THAT(received, testing::Not(Contains("INFO all")));
}

TEST_F(StageOnAFakeServer, ALackIsRememberedAndAnErrorGetsASecondTry) {
  const Circumstance monitored = named("monitored");
  const auto tries_until = [&](const char* error, SkipReason::Type type) {
    replies["MONITOR"] = hll::Reply::error(error);
    received.clear();
    Stager stager;
    EXPECT_EQ(stager.stage(target, {named("password"), monitored}), nullptr);
    EXPECT_EQ(stager.stage(target, {monitored}), nullptr);
    EXPECT_EQ(stager.known_to_lack({monitored}).at(monitored).type, type);
    EXPECT_NE(stager.stage(target, {named("password")}), nullptr);
    return std::ranges::count(received, "MONITOR");
  };
  EXPECT_EQ(tries_until("ERR unknown command", SkipReason::Type::unsupported), 1);
  EXPECT_EQ(tries_until("ERR trouble", SkipReason::Type::refused), 2);
}

}  // namespace
}  // namespace hllcheck::harness::stage_test
