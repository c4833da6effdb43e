#include "harness/run/run_case.hpp"

#include <gmock/gmock.h>

#include "harness/case/case_file.hpp"
#include "harness/run/probes.hpp"
#include "harness/target/fake_target.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/outcome.hpp"

namespace hllcheck::harness {
namespace {

Case steps_of(const char* text) { return read_case(text, "").content; }

CaseRunner runner_on(const Misbehaviour& bug) {
  return {{std::make_unique<FakeTarget>("fake", bug)}, kDefaultTimeout};
}

FaultKey crash_key(hll::InputClass input, CrashState state) {
  return {{Kind::crash, "PFADD", input}, std::move(state)};
}

const CrashState kSegfault{"SIGSEGV"};
const CrashState kAbort{"SIGABRT"};
const CrashState kAssertion{"'a < b' is not true", {}, true};

TEST(FaultKey, OnValidDataTheSignalAndTheAssertionTellBugsApart) {
  const std::array states{kSegfault, kAbort, kAssertion};
  for (const CrashState& one : states) {
    for (const CrashState& other : states) {
      const FaultKey first = crash_key(hll::InputClass::sparse, one);
      const FaultKey second = crash_key(hll::InputClass::sparse, other);
      EXPECT_EQ(first.is_same_as(second), &one == &other);
      EXPECT_EQ(first.fails_like(second), &one == &other);
      EXPECT_EQ(first.text() == second.text(), &one == &other);
    }
  }
}

TEST(FaultKey, ADamagedValueMayCrashAServerInAnyWay) {
  const FaultKey segfault = crash_key(hll::InputClass::wrapping_total, kSegfault);
  EXPECT_TRUE(segfault.is_same_as(crash_key(hll::InputClass::wrapping_total, kAbort)));
  EXPECT_FALSE(segfault.is_same_as(crash_key(hll::InputClass::short_body, kSegfault)));
  const FaultKey assertion = crash_key(hll::InputClass::wrapping_total, kAssertion);
  EXPECT_FALSE(segfault.fails_like(assertion));
  EXPECT_TRUE(segfault.fails_like(assertion, true));
}

TEST(FaultKey, TwoProgramsMayWordAnAssertionDifferentlyButMustAgreeOnTheStack) {
  const auto key = [](CrashState state) {
    return crash_key(hll::InputClass::dense, std::move(state));
  };
  EXPECT_TRUE(key(kAssertion).fails_like(key({"'x < y' is not true", {}, true})));
  const FaultKey in_add = key({"heap-buffer-overflow", {"add", "pfadd"}});
  EXPECT_TRUE(in_add.fails_like(key({"heap-buffer-overflow", {"add"}})));
  EXPECT_FALSE(in_add.fails_like(key({"heap-buffer-overflow", {"merge", "pfadd"}})));
  EXPECT_FALSE(in_add.fails_like(key({"heap-use-after-free", {"add", "pfadd"}})));
}

TEST(RunCase, IsJudgedOrSkippedWithAReason) {
  CaseRunner runner = runner_on(behave);
  const JudgedCase judged = run_case(runner, steps_of("PFADD k a\nPFCOUNT k"), {});
  EXPECT_FALSE(judged.skipped);
  EXPECT_TRUE(judged.differences().empty());
  EXPECT_EQ(judged.judgements.at({0}).comparisons, 4U);

  EXPECT_EQ(run_case(runner, steps_of("PFDEBUG GETREG k"), {}).skipped, lack_of("PFDEBUG"));
  const JudgedCase filtered_out = run_case(runner, steps_of("PFCOUNT k"), {},
                                           [](const Trial& /*trial*/) { return lack_of("time"); });
  EXPECT_EQ(filtered_out.skipped, lack_of("time"));
  EXPECT_TRUE(filtered_out.judgements.empty());
}

TEST(RunCase, NopermIsAWrongReplyOnlyIfHllcheckGrantedTheAccessItself) {
  const auto is_skipped = [](const char* text, const char* error) {
    Trial trial{make_plan(steps_of(text), false), std::vector<Execution>(1)};
    trial.executions[0].transcript.replies = {hll::Reply::error(error)};
    return trial.refused_step(0).has_value();
  };
  EXPECT_FALSE(is_skipped("# circumstances: acl-user\nPFMERGE k m", "NOPERM no"));
  EXPECT_TRUE(is_skipped("# circumstances: acl-user\nPFMERGE k m", "OOM full"));
  EXPECT_TRUE(is_skipped("PFMERGE k m", "NOPERM no"));
}

TEST(Confirm, ACaseThatMayCorruptMemoryGetsMoreTries) {
  CaseRunner runner = runner_on(behave);
  const auto tries_for = [&](const Case& source) {
    int tries = 0;
    Trial trial = runner.prepare(source);
    EXPECT_FALSE(confirm(runner, trial, [&] { return ++tries == 0; }));
    return tries;
  };
  EXPECT_EQ(tries_for(steps_of("PFADD k a")), 2);
  EXPECT_EQ(
      tries_for(steps_of("SET k x'48594c4c010000000000000000000080'+x'7fff'*140000\nPFCOUNT k m")),
      4);
}

TEST(Outcome, AFailureOutranksAnErrorAndNothingIsNoPass) {
  const std::vector rising{Outcome::unsupported("a"), Outcome::passed(1), Outcome::skipped("b"),
                           Outcome::error("c"), Outcome::failed({})};
  for (std::size_t count = 1; count <= rising.size(); ++count) {
    std::vector parts(rising.begin(), rising.begin() + static_cast<std::ptrdiff_t>(count));
    EXPECT_EQ(combined(parts).result(), rising[count - 1].result());
    std::ranges::reverse(parts);
    EXPECT_EQ(combined(parts).result(), rising[count - 1].result());
  }
  EXPECT_EQ(combined(std::span<const Outcome>()).result(), Result::not_tested);
  EXPECT_EQ(Outcome::passed(0).result(), Result::not_tested);
  static_assert(!std::is_default_constructible_v<Outcome>);
}

// A library whose dumps are its own, and whose fourth count is wrong if `miscounts`.
std::size_t findings_of_probes(bool miscounts) {
  const auto counts = std::make_shared<int>(0);
  auto library = std::make_unique<FakeTarget>(
      "library", [=](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
        reply.text = command[0] == "GET" ? "own format" : reply.text;
        reply.number += miscounts && command[0] == "PFCOUNT" && ++*counts == 4 ? 9 : 0;
        return std::optional<Failure>();
      });
  library->own_facts().features = {Feature::dump, Feature::changed};
  EXPECT_TRUE(foreignness_of(*library, kDefaultTimeout).format);
  Results results;
  return triage_set_up({{std::move(library)}, kDefaultTimeout}, results).size();
}

TEST(Probes, ALibrarysOwnFormatIsNoFindingButACountThatIsWrongOnceIs) {
  EXPECT_EQ(findings_of_probes(false), 0U);
  EXPECT_EQ(findings_of_probes(true), 1U);
}

}  // namespace
}  // namespace hllcheck::harness
