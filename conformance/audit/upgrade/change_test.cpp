#include "conformance/audit/upgrade/change.hpp"

#include <gtest/gtest.h>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/cost/judge_costs.hpp"
#include "conformance/audit/parts.hpp"
#include "harness/case/case_file.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance {
namespace {

Move plain_move() {
  Move move{.today = {"old", "Old"}, .candidate = {"new", "New"}};
  move.migrations = {{"rdb", "loading the RDB file", Result::passed, Result::passed}};
  return move;
}

Finding finding_of_kind(Kind kind) {
  const Signature signature{kind, "PFCOUNT", hll::InputClass::sparse};
  return {.id = signature.id(), .signature = signature, .origin = Origin::a_case};
}

Decision decided(Move move) {
  add_remedies(move, "");
  move.report.settle();
  decide(move, {}, {});
  return move.decision;
}

TEST(Change, OnlyWhatWasLookedForIsFixedOrNew) {
  using enum Presence;
  EXPECT_EQ(change_of({present, absent}), Change::fixes);
  EXPECT_EQ(change_of({absent, present}), Change::breaks);
  EXPECT_EQ(change_of({present, present}), Change::remains);
  EXPECT_EQ(change_of({unknown, present}), Change::remains);
  EXPECT_EQ(change_of({present, unknown}), std::nullopt);
  for (const Presence today : {absent, unknown}) {
    for (const Presence candidate : {absent, unknown}) {
      EXPECT_EQ(change_of({today, candidate}), Change::changes);
    }
  }
}

TEST(Change, OneBugMayKillInSeveralWays) {
  const Mismatch segv(Failure{Failure::Type::crash, "dies of SIGSEGV", {}, "SIGSEGV"});
  Mismatch abort(Failure{Failure::Type::crash, "dies of SIGABRT", {}, "SIGABRT"});
  abort.signature.command = "PFMERGE";
  EXPECT_TRUE(is_same_bug(segv.signature, abort.signature));
  EXPECT_FALSE(is_same_bug(segv.signature, {Kind::reply}));
}

TEST(Change, WhatIsHarmlessAndSharedIsAQuirk) {
  Move move = plain_move();
  record_finding(move, finding_of_kind(Kind::reply), kOnBoth);
  record_finding(move, finding_of_kind(Kind::crash), kOnBoth);
  ASSERT_EQ(move.report.quirks.size(), 1U);
  ASSERT_EQ(move.report.findings.size(), 1U);
  EXPECT_EQ(move.report.findings[0].targets, (std::vector<std::string>{"old", "new"}));
  EXPECT_EQ(decided(move).advice, Advice::prepare_first);
}

TEST(Change, AFixDoesNotHideABreakUnderTheSameId) {
  for (const bool breaks_first : {true, false}) {
    Move move = plain_move();
    for (const bool is_candidate : {breaks_first, !breaks_first}) {
      record_finding(move, finding_of_kind(Kind::crash), seen_on(is_candidate, Presence::absent));
    }
    EXPECT_EQ(decided(move).advice, Advice::hold);
  }
}

// It can no longer be started.
class LostTarget final : public Target {
 public:
  [[nodiscard]] const TargetFacts& facts() const override { return like_.facts(); }
  void discard() override {}
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    return like_.host(options);
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<LostTarget>();
  }
  Transcript run(const Plan& /*plan*/, std::size_t /*exchanges*/,
                 const SendOptions& /*sending*/) override {
    throw CheckError("it does not start");
  }

 private:
  FakeTarget like_;
};

Move after_a_crash_of_today(std::unique_ptr<Target> candidate) {
  std::vector<Subject> subjects;
  subjects.push_back({std::make_unique<FakeTarget>(InjectedFault{InjectedFault::Type::crash})});
  subjects.push_back({std::move(candidate)});
  CaseRunner runner(std::move(subjects), kDefaultTimeout);
  const Case source = read_case("PFADD k a\nPFCOUNT k", "").content;
  const Trial trial = runner.run(source, kCarefully, Comparison{kFrom});
  const std::vector<Reproduction> seen{{{kFrom},
                                        trial.judgement({kFrom}).differences.back(),
                                        source,
                                        trial.executions[kFrom].transcript.failure}};
  Move move = plain_move();
  classify(runner, seen, move);
  return move;
}

TEST(Classify, ACrashIsFixedOnlyIfTheCandidateCameThroughIt) {
  const Decision fixed = decided(after_a_crash_of_today(std::make_unique<FakeTarget>()));
  EXPECT_EQ(fixed.advice, Advice::upgrade);
  EXPECT_EQ(fixed.closes.size(), 1U);

  const Decision shared = decided(after_a_crash_of_today(
      std::make_unique<FakeTarget>(InjectedFault{InjectedFault::Type::crash})));
  EXPECT_EQ(shared.stays_open.size(), 1U);

  const Decision untried = decided(after_a_crash_of_today(std::make_unique<LostTarget>()));
  EXPECT_EQ(untried.advice, Advice::unknown);
  EXPECT_TRUE(untried.closes.empty());
  EXPECT_EQ(untried.exposed_today.size(), 1U);
}

TEST(Advisories, OneThatCouldNotBeTriedOnTheCandidateIsNotClosed) {
  for (const Exposure exposure : {Exposure::fixed, Exposure::unknown}) {
    Move move = plain_move();
    const std::vector<Advisory> today{
        {"CVE-2025-32023", Exposure::affected, "", false, finding_of_kind(Kind::crash)}};
    record_advisories(move, today, std::vector<Advisory>{{"CVE-2025-32023", exposure}});
    EXPECT_EQ(decided(move).closes.size(), exposure == Exposure::fixed ? 1U : 0U);
  }
}

TEST(Decision, ABugOutOfReachStaysOutOfTheReasons) {
  Move move = plain_move();
  Finding crash = finding_of_kind(Kind::crash);
  crash.needs = Needs{{"PFCOUNT"}, {"an odd setting"}, false};
  record_finding(move, crash, kOnBoth);
  const Decision decision = decided(move);
  EXPECT_EQ(decision.advice, Advice::upgrade);
  EXPECT_EQ(decision.stays_open.size(), 1U);
  for (const Words& reason : decision.reasons) {
    EXPECT_EQ(reason.text.find("odd setting"), std::string::npos);
  }
}

TEST(Decision, OfEqualCandidatesTheNewestOfALineIsTaken) {
  std::vector<Move> moves(3, plain_move());
  moves[0].candidate.release = "redis 7.2.10";
  moves[1].candidate.release = "redis 7.4.7";
  moves[2].candidate.release = "redis 7.2.11";
  EXPECT_EQ(best_of(moves), 2U);
}

CostTrend trend_at(double small_to, double large_to) {
  return trend_of(std::vector<SizedCost>{{10, {"small", "", 10, small_to}},
                                         {100, {"large", "", 100, large_to}}},
                  1);
}

TEST(Costs, ARiseAFallOrASteeperCurveCounts) {
  EXPECT_TRUE(trend_at(19, 190).shows_nothing());
  EXPECT_EQ(trend_at(19, 200).risen, std::vector<std::size_t>{1});
  EXPECT_EQ(trend_at(5, 100).fallen, std::vector<std::size_t>{0});
  EXPECT_TRUE(trend_at(7, 150).is_steeper);
  EXPECT_FALSE(trend_at(7, 100).is_steeper);

  CostTrend once = trend_at(7, 200);
  once.confirm_by(trend_at(10, 110));
  EXPECT_TRUE(once.shows_nothing());
}

}  // namespace
}  // namespace hllcheck::conformance
