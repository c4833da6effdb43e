#include "fuzz/campaign/input_judge.hpp"

#include <gmock/gmock.h>

#include "harness/case/case_file.hpp"
#include "harness/circumstances/record.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::fuzz {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

// Records which circumstances are confirmed after a server has run a plan.
using CircumstanceCheck = std::function<void(const Plan&, Transcript&)>;

// A correct server that accepts every circumstance.
class ConfirmingTarget final : public Target {
 public:
  explicit ConfirmingTarget(CircumstanceCheck check) : check_(std::move(check)) {}

  [[nodiscard]] const TargetFacts& facts() const override { return fake_.facts(); }
  void discard() override {}
  [[nodiscard]] std::unique_ptr<Host> host(const HostOptions& options) const override {
    return fake_.host(options);
  }
  [[nodiscard]] std::unique_ptr<Target> clone() const override {
    return std::make_unique<ConfirmingTarget>(check_);
  }
  [[nodiscard]] SkippedCircumstances known_to_lack(Circumstances /*wanted*/) const override {
    return {};
  }
  Transcript run(const Plan& plan, std::size_t count, const SendOptions& sending) override {
    Transcript transcript = fake_.run(plan, count, sending);
    check_(plan, transcript);
    return transcript;
  }

 private:
  FakeTarget fake_;
  CircumstanceCheck check_;
};

// A judge with one target, and the folder that it keeps its cases in.
struct JudgeBench {
  explicit JudgeBench(std::unique_ptr<Target> target, InputJudge::Options options = {})
      : runner(Subject{std::move(target)}, kDefaultTimeout),
        judge(folder, quiet, options, {baseline}, runner) {}
  explicit JudgeBench(const InjectedFault& bug, InputJudge::Options options = {})
      : JudgeBench(std::make_unique<FakeTarget>(bug), options) {}
  explicit JudgeBench(const CircumstanceCheck& check)
      : JudgeBench(std::make_unique<ConfirmingTarget>(check)) {}

  bool try_restored(const char* text) {
    const Circumstances restored = circumstances_named("restored");
    // This also links the list of circumstances into the test.
    EXPECT_EQ(record_of(restored.list().at(0)).facts.name, "restored");
    return judge.try_in_circumstances(runner, {read_case(text, "test").content.steps, restored});
  }
  channel::Outcome try_input(const char* text) {
    return judge.try_input(runner, read_case(text, "test").content);
  }
  // Examines a case that a fuzzer saved, and returns its file.
  fs::path examine(const char* text, Candidate candidate = {}) {
    candidate.file = folder.add_pending(read_case(text, "test").content);
    judge.examine(runner, {&candidate, 1});
    return candidate.file;
  }
  Results results() {
    Results all;
    judge.triage(runner, all, {});
    return all;
  }

  ScratchFolder scratch;
  CampaignFolder folder{scratch.path()};
  Progress quiet{true};
  Baseline baseline;
  CaseRunner runner;
  InputJudge judge;
};

constexpr const char* kAddAndCount = "PFADD a x\nPFADD b y\nPFCOUNT a\n";

const InjectedFault kWrongCount{InjectedFault::Type::wrong_reply};
const InjectedFault kCrashingCount{InjectedFault::Type::crash};

TEST(InputJudge, KeepsAnInputThatPassesAndCountsItsComparisons) {
  JudgeBench bench(InjectedFault{});
  const channel::Outcome outcome = bench.try_input(kAddAndCount);
  EXPECT_TRUE(outcome.is_worth_keeping);
  EXPECT_GT(outcome.compared, 0);
  EXPECT_TRUE(contains(outcome.reply_kinds, true));
  EXPECT_THAT(files_in(bench.folder.pending()), IsEmpty());
  EXPECT_EQ(bench.results().status(), Status::nothing_to_act_on);
}

TEST(InputJudge, KeepsOnePendingCaseForARepeatedBugAndShrinksIt) {
  JudgeBench bench(kWrongCount);
  bench.try_input(kAddAndCount);
  bench.try_input("PFADD a z\nPFCOUNT a\n");
  EXPECT_EQ(files_in(bench.folder.pending()).size(), 1);
  const Results results = bench.results();
  ASSERT_EQ(results.findings.size(), 1);
  EXPECT_EQ(results.findings[0].signature.kind, Kind::estimate);
  EXPECT_LE(results.findings[0].evidence.shown_by.content.steps.size(), 2);
  bench.judge.drop_pending();
  EXPECT_THAT(files_in(bench.folder.pending()), IsEmpty());
}

TEST(InputJudge, IgnoresAWrongReplyButNoCrashWithCrashesOnly) {
  JudgeBench wrong(kWrongCount, {.crashes_only = true});
  EXPECT_EQ(wrong.try_input(kAddAndCount).compared, 0);
  EXPECT_THAT(wrong.results().findings, IsEmpty());
  JudgeBench crashing(kCrashingCount, {.crashes_only = true});
  EXPECT_FALSE(crashing.try_input(kAddAndCount).is_worth_keeping);
  EXPECT_EQ(crashing.results().findings.size(), 1);
}

TEST(InputJudge, SkipsInputsThatWouldRepeatAHang) {
  JudgeBench bench(InjectedFault{InjectedFault::Type::hang});
  EXPECT_FALSE(bench.try_input(kAddAndCount).skipped);
  EXPECT_TRUE(bench.try_input(kAddAndCount).skipped);
  EXPECT_FALSE(bench.try_input("PFADD a x\n").skipped);
}

TEST(InputJudge, LeavesAGapIfTheServerRefusesAStep) {
  JudgeBench bench(InjectedFault{InjectedFault::Type::refusal, "SET"});
  EXPECT_TRUE(bench.try_input("SET a x\nPFCOUNT a\n").skipped);
  EXPECT_EQ(bench.results().status(), Status::not_checked);
}

TEST(InputJudge, StopsAtTheFirstFindingOnlyWithFailFast) {
  for (const bool fails_fast : {false, true}) {
    JudgeBench bench(kWrongCount, {.fails_fast = fails_fast});
    bench.try_input(kAddAndCount);
    EXPECT_EQ(bench.judge.has_seen_enough(), fails_fast);
  }
}

TEST(InputJudge, SetsAsideASavedCaseThatDoesNotReproduce) {
  JudgeBench bench(InjectedFault{});
  EXPECT_FALSE(fs::exists(bench.examine("PFADD a routine\n", {.is_routine = true})));
  const fs::path file = bench.examine(kAddAndCount);
  EXPECT_THAT(files_in(bench.folder.unconfirmed()),
              testing::ElementsAre(bench.folder.unconfirmed() / file.filename()));
  EXPECT_THAT(bench.results().notes,
              testing::ElementsAre(HasSubstr("1 input failed during fuzzing")));
}

TEST(InputJudge, ReportsACrashInTheFuzzersProcessEvenIfItDoesNotReproduce) {
  JudgeBench bench(InjectedFault{}, {.in_process = true});
  bench.examine(kAddAndCount, {.was_fatal = true, .crash_log = "SEGV"});
  const Results results = bench.results();
  ASSERT_EQ(results.findings.size(), 1);
  EXPECT_FALSE(results.findings[0].evidence.confirmed);
}

TEST(InputJudge, NamesABugAfterThePlainCommandIfItNeedsNoTransaction) {
  JudgeBench bench(kWrongCount);
  bench.examine("PFADD a x\nMULTI\nPFCOUNT a\nEXEC\n");
  EXPECT_EQ(bench.results().findings.at(0).signature.command, "PFCOUNT");
}

TEST(InputJudge, TellsTheFuzzersToSkipAnInputThatCrashed) {
  JudgeBench bench(kCrashingCount);
  bench.examine(kAddAndCount, {.was_fatal = true, .input_hash = 1234});
  EXPECT_THAT(bench.judge.inputs_to_skip(Skipping::sparingly),
              testing::Contains("HLLCHECK_SKIP_INPUTS=1234"));
}

TEST(InputJudge, RemembersAnEarlierFindingThatNoLongerOccurs) {
  JudgeBench bench(InjectedFault{});
  const fs::path file = bench.folder.findings() / "crash.pfcount.sparse.case";
  write_file(file, kAddAndCount);
  bench.judge.examine(bench.runner, bench.folder.resume());
  EXPECT_THAT(bench.judge.not_seen_again(), testing::ElementsAre(file));
  EXPECT_TRUE(fs::exists(file));
}

TEST(InputsInCircumstances, CountIfTheServerShowsThatTheyHeld) {
  JudgeBench bench([](const Plan& plan, Transcript& said) { said.witnessed = plan.circumstances; });
  EXPECT_TRUE(bench.try_restored(kAddAndCount));
  const Results results = bench.results();
  EXPECT_THAT(results.gaps, IsEmpty());
  EXPECT_THAT(results.not_tested, IsEmpty());
  EXPECT_THAT(results.notes, IsEmpty());
}

TEST(InputsInCircumstances, LeaveAGapIfOneNeverHolds) {
  JudgeBench bench([](const Plan&, Transcript&) {});
  EXPECT_FALSE(bench.try_restored(kAddAndCount));
  EXPECT_EQ(bench.results().gaps,
            (std::vector<Gap>{{"Cases in the circumstance restored",
                               "could not confirm that the commands ran " +
                                   phrase_of(circumstances_named("restored"))}}));
}

TEST(InputsInCircumstances, AreNotTestedIfTheServerHasNoWayToShowIt) {
  JudgeBench bench(
      [](const Plan& plan, Transcript& said) { said.without_evidence = plan.circumstances; });
  EXPECT_FALSE(bench.try_restored(kAddAndCount));
  const Results results = bench.results();
  EXPECT_THAT(results.gaps, IsEmpty());
  EXPECT_THAT(results.not_tested, testing::ElementsAre(HasSubstr("too little to confirm")));
}

TEST(InputsInCircumstances, AreLeftOutAndCountedOnceTheyWouldOnlyRepeatUndefinedBehaviour) {
  JudgeBench bench([](const Plan& plan, Transcript& said) {
    said.witnessed = plan.circumstances;
    const auto count = std::ranges::find(plan.exchanges, "PFCOUNT",
                                         [](const Exchange& one) { return one.command[0]; });
    if (count != plan.exchanges.end()) {
      const auto at = static_cast<std::size_t>(count - plan.exchanges.begin());
      said.replies.resize(at);
      said.failure = {
          .type = Failure::Type::undefined_behaviour, .exchange = at, .check = "shift-base"};
    }
  });
  for (int times = 0; times < 3; ++times) {
    EXPECT_TRUE(bench.try_restored(kAddAndCount));
  }
  EXPECT_FALSE(bench.try_restored(kAddAndCount));
  EXPECT_TRUE(bench.try_restored("PFADD a x\n"));
  EXPECT_THAT(bench.results().not_tested,
              testing::Contains(HasSubstr("1 input of the corpus under special")));
}

// On a real server, "restored" holds only for a case that stores a value.
TEST(InputsInCircumstances, LeaveNoGapIfOnlyTheInputWasUnsuited) {
  JudgeBench bench([](const Plan& plan, Transcript& said) {
    said.witnessed = plan.needs.has(Feature::load) ? plan.circumstances : Circumstances();
  });
  EXPECT_FALSE(bench.try_restored(kAddAndCount));
  EXPECT_THAT(bench.results().gaps, IsEmpty());
}

}  // namespace
}  // namespace hllcheck::fuzz
