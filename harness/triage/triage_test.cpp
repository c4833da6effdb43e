#include <gtest/gtest.h>

#include "harness/case/case_file.hpp"
#include "harness/run/survey.hpp"
#include "harness/target/fake_target.hpp"
#include "harness/triage/advisories.hpp"
#include "harness/triage/cases.hpp"
#include "harness/triage/causes.hpp"
#include "harness/triage/outcome.hpp"

namespace hllcheck::harness {
namespace {

using Bug = InjectedFault;

CaseRunner runner_with(const Bug& bug, bool is_shared = false) {
  std::vector<Subject> subjects;
  subjects.push_back({std::make_unique<FakeTarget>(bug, is_shared)});
  return {std::move(subjects), kDefaultTimeout};
}

Results triaged(const Bug& bug, bool is_shared = false) {
  CaseRunner runner = runner_with(bug, is_shared);
  const Case source =
      read_case("PFADD a 1 2 3\nPFADD b 4\nPFMERGE d a b\nPFCOUNT d\nPFADD d 5", "").content;
  const Trial trial = runner.run(source, kCarefully);
  ObservationLog log;
  for (const Difference& difference : trial.judgement({0}).differences) {
    log.add(source, std::nullopt, trial, {0}, difference);
  }
  Results results;
  for (const Reproduction& found : triage_cases(runner, log.all(), results)) {
    results.add(make_finding(found, runner.subjects()));
  }
  return results;
}

TEST(CaseTriage, WhatReproducesIsConfirmedAndShrunk) {
  const Results results = triaged({Bug::Type::wrong_reply});
  ASSERT_EQ(results.findings.size(), 1U);
  EXPECT_EQ(results.findings[0].id, "estimate.pfcount.sparse.value");
  EXPECT_TRUE(results.findings[0].evidence.confirmed);
  EXPECT_EQ(results.findings[0].evidence.shown_by.content.steps.size(), 2U);
}

TEST(CaseTriage, ACrashOrAWrongCountIsAFindingEvenOnceAndOnASharedServer) {
  for (const Bug::Type type : {Bug::Type::crash, Bug::Type::wrong_reply}) {
    for (const bool is_shared : {true, false}) {
      const Results results = triaged({type, "PFCOUNT", Bug::When::once}, is_shared);
      ASSERT_EQ(results.findings.size(), 1U);
      EXPECT_FALSE(results.findings[0].evidence.confirmed);
      EXPECT_EQ(results.status(), Status::findings);
    }
  }
}

TEST(CaseTriage, WhatSomethingElseExplainsIsANote) {
  for (const Results& results :
       {triaged({Bug::Type::hang, "PFCOUNT", Bug::When::once}),
        triaged({Bug::Type::vanished_key, "PFCOUNT", Bug::When::once}, true)}) {
    EXPECT_EQ(results.status(), Status::nothing_to_act_on);
    EXPECT_EQ(results.notes.size(), 1U);
  }
  EXPECT_EQ(triaged({Bug::Type::vanished_key, "PFCOUNT", Bug::When::once}).status(),
            Status::findings);
}

TEST(CaseTriage, ABugDuringSetUpIsNotLost) {
  for (const auto& [when, kept] : {std::pair(Bug::When::once, 1U), {Bug::When::always, 0U}}) {
    const CaseRunner runner = runner_with({Bug::Type::crash, "PFADD", when});
    runner.subjects()[0].target->run_for_set_up({{Step{"PFADD", "k", "a"}}}, false,
                                                kDefaultTimeout);
    Results results;
    EXPECT_EQ(triage_set_up(runner, results).size(), kept);
  }
}

TEST(CaseTriage, AValueThatIsWrongOnlyInAPipelineBlamesTheLaterCommand) {
  const CaseRunner runner = runner_with({});
  Reproduction shown{.comparison = {0},
                     .difference = {.signature = {Kind::bytes, "PFADD", hll::InputClass::sparse}},
                     .shown_by = {{Step{"PFADD", "k", "a"}, Step{"PFCOUNT", "k"}}}};
  EXPECT_TRUE(make_finding(shown, runner.subjects()).title.starts_with("PFADD on"));
  shown.options.stepwise = false;
  const Finding finding = make_finding(shown, runner.subjects());
  EXPECT_TRUE(finding.title.starts_with("PFCOUNT overwrites a value"));
  EXPECT_EQ(finding.id, "bytes.pfcount.sparse.shared-value");
  EXPECT_EQ(finding.signature.command, "PFCOUNT");
}

TEST(Survey, ARefusedStepIsLeftOutAndNotJudged) {
  Survey survey;
  survey.run(runner_with({Bug::Type::refusal, "SET"}), Generator(1, 40, false), {}, false);
  EXPECT_TRUE(survey.observations().empty());
  EXPECT_GT(survey.tally().left_out.at(
                {SkipReason::Type::refused, "the server rejects SET with the error NOPERM"}),
            0U);
}

TEST(Advisories, ATriggerThatIsNotStoredDecidesNothing) {
  CaseRunner sound = runner_with({});
  EXPECT_EQ(check_advisories(sound, 0).at(2).exposure, Exposure::fixed);
  CaseRunner denying = runner_with({Bug::Type::refusal, "SET"});
  const Advisory advisory = check_advisories(denying, 0).at(2);
  EXPECT_EQ(advisory.exposure, Exposure::unknown);
  EXPECT_TRUE(advisory.is_gap);
}

// Each try does the next of these.
Outcome outcome_of_tries(std::vector<std::function<void()>> tries) {
  std::size_t next = 0;
  return triage_check("it", FakeTarget(), [&] {
    tries.at(next++)();
    return Outcome::passed(1);
  });
}

TEST(CheckTriage, TheSecondTryDoesNotOverwriteTheFirst) {
  const auto pass = [] {};
  const auto die = [] { throw Mismatch(Failure{Failure::Type::crash, "dies"}); };
  const auto be_late = [] { throw Mismatch(Kind::state, "in step", "behind"); };
  const auto break_down = [] { throw CheckError("the disk is full"); };

  EXPECT_TRUE(outcome_of_tries({die, die}).finding.value().evidence.confirmed);
  EXPECT_FALSE(outcome_of_tries({die, pass}).finding.value().evidence.confirmed);
  EXPECT_EQ(outcome_of_tries({die, be_late}).finding.value().signature.kind, Kind::crash);
  EXPECT_EQ(outcome_of_tries({die, break_down}).result(), Result::failed);
  EXPECT_EQ(outcome_of_tries({be_late, be_late}).result(), Result::failed);
  EXPECT_EQ(outcome_of_tries({be_late, pass}).aside.notes.size(), 1U);
  EXPECT_TRUE(outcome_of_tries({be_late, break_down}).is_gap());
  EXPECT_TRUE(outcome_of_tries({break_down}).is_gap());
  EXPECT_FALSE(outcome_of_tries({[] { throw Untestable("withheld"); }}).is_gap());
}

Finding finding_of(Kind kind, const char* command, hll::InputClass input,
                   const std::string& name = "") {
  const Signature signature{kind, command, input};
  return {.id = name.empty() ? signature.id() : name,
          .signature = signature,
          .targets = {"t"},
          .origin = name.empty() ? Origin::a_case : Origin::check};
}

bool is_covered(const Finding& finding, const Baseline& baseline) {
  Results results{{finding}};
  results.settle(baseline);
  return results.findings.empty();
}

TEST(Known, AnEntryCoversOnlyWhatWasAccepted) {
  const Finding merge = finding_of(Kind::crash, "PFMERGE", hll::InputClass::short_body);
  EXPECT_FALSE(is_covered(merge, {{"crash.pfcount.short-body"}}));

  Finding other_key{.id = "data.kills",
                    .signature = {Kind::data},
                    .evidence = {.key = KeyPlace{"b"}},
                    .origin = Origin::stored_key};
  Finding key = other_key;
  key.evidence.key = {"a"};
  const std::vector<Finding> all{
      finding_of(Kind::estimate, "PFCOUNT", hll::InputClass::sparse, "a.b"),
      finding_of(Kind::crash, "PFCOUNT", hll::InputClass::sparse, "a.b"),
      finding_of(Kind::hang, "PFCOUNT", hll::InputClass::sparse, "a.b"), key, other_key};
  for (const Finding& accepted : all) {
    for (const Finding& seen : all) {
      EXPECT_EQ(is_covered(seen, extended_baseline({accepted}, {})), &seen == &accepted) << seen.id;
    }
  }
}

TEST(Causes, OneCrashIsOneCauseAndAnotherIsNot) {
  std::vector<Finding> all{
      finding_of(Kind::crash, "PFMERGE", hll::InputClass::short_body, "a.damage"),
      finding_of(Kind::crash, "", hll::InputClass::unknown, "a.bed"),
      finding_of(Kind::crash, "PFMERGE", hll::InputClass::dense, "a.plain"),
      finding_of(Kind::crash, "PFADD", hll::InputClass::long_body, "a.other")};
  group_by_cause(all);
  std::map<std::string, std::size_t> sizes;
  for (const std::span<const Finding> cause : causes_in(all)) {
    sizes[cause.front().id] = cause.size();
  }
  EXPECT_EQ(sizes, (std::map<std::string, std::size_t>{{"a.plain", 3}, {"a.other", 1}}));
}

TEST(Causes, CrashesThatASanitizerPlacesApartAreTwoCauses) {
  const auto crash = [](const char* command, hll::InputClass input, const std::string& place) {
    Finding finding = finding_of(Kind::crash, command, input);
    finding.evidence.log =
        "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1\n  #0 0x2 in " + place;
    return finding;
  };
  std::vector<Finding> all{crash("PFADD", hll::InputClass::sparse, "add hll.c:10"),
                           crash("PFMERGE", hll::InputClass::sparse, "merge hll.c:20"),
                           crash("PFCOUNT", hll::InputClass::short_body, "merge hll.c:20")};
  group_by_cause(all);
  std::map<std::string, std::size_t> sizes;
  for (const std::span<const Finding> cause : causes_in(all)) {
    sizes[cause.front().signature.command] = cause.size();
  }
  EXPECT_EQ(sizes, (std::map<std::string, std::size_t>{{"PFADD", 1}, {"PFMERGE", 2}}));
}

TEST(Status, AFindingComesBeforeAGapAndAGapBeforeAPass) {
  Results results;
  EXPECT_EQ(results.status(), Status::nothing_to_act_on);
  EXPECT_FALSE(results.attempt("it", [] { throw Interrupted(2); }));
  EXPECT_EQ(results.status(), Status::not_checked);
  results.add(finding_of(Kind::crash, "PFADD", hll::InputClass::sparse));
  EXPECT_EQ(results.status(), Status::findings);
  results.threshold.reset();
  EXPECT_EQ(results.status(), Status::not_checked);
}

TEST(Severity, IsHarmTimesReach) {
  Finding crash = finding_of(Kind::crash, "PFADD", hll::InputClass::sparse);
  for (const auto& [change, reachable, severity, acted_on] :
       {std::tuple(Change::remains, true, Severity::critical, true),
        {Change::remains, false, Severity::low, false},
        {Change::breaks, false, Severity::low, false},
        {Change::breaks, true, Severity::critical, true},
        {Change::fixes, true, Severity::critical, false}}) {
    crash.change = change;
    crash.needs = Needs{.is_reachable = reachable};
    crash.severity = severity_of(crash);
    EXPECT_EQ(crash.severity, severity);
    EXPECT_EQ(is_to_act_on(crash, Severity::low), acted_on);
  }
}

TEST(Results, AShortageOrACrashOutsideAnyCheckIsAGapInWords) {
  const auto gap_for = [](const auto& error) {
    Results results;
    EXPECT_FALSE(results.attempt("The rest",
                                 [&] { std::rethrow_exception(std::make_exception_ptr(error)); }));
    return results.gaps.at(0).why;
  };
  const auto failure = [](std::errc code) { return std::system_error(std::make_error_code(code)); };
  EXPECT_EQ(gap_for(std::bad_alloc()), kLittleMemoryAdvice);
  EXPECT_EQ(gap_for(failure(std::errc::not_enough_memory)), kLittleMemoryAdvice);
  EXPECT_EQ(gap_for(failure(std::errc::resource_unavailable_try_again)), kFewProcessesAdvice);
  EXPECT_TRUE(contains(gap_for(failure(std::errc::too_many_files_open)), "ulimit -n"));
  EXPECT_TRUE(gap_for(Mismatch(Failure{.detail = "crashes with SIGSEGV"}))
                  .ends_with("a server crashes with SIGSEGV"));
}

}  // namespace
}  // namespace hllcheck::harness
