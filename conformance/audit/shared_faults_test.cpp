// Which bugs an audit calls shared, new and fixed.

#include <gmock/gmock.h>

#include "conformance/audit/audit.hpp"
#include "conformance/audit/parts.hpp"
#include "harness/run/survey.hpp"
#include "harness/target/fake_target.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

// PFADD to a sparse key aborts under a tiny limit, as it does in released versions.
std::optional<Failure> abort_under_a_tiny_limit(const hll::Command& command, hll::Model& model,
                                                hll::Reply& reply) {
  return command[0] == "PFADD" && model.sparse_limit() < 30 && reply.number == 1 &&
                 command.back() != "first"
             ? std::optional(crash_of("SIGABRT"))
             : std::nullopt;
}

// The same, and a second crash at one element, under any limit.
Misbehaviour also_crashing_at(const std::string& element, const std::string& signal) {
  return [=](const hll::Command& command, hll::Model& model, hll::Reply& reply) {
    const std::optional<Failure> abort = abort_under_a_tiny_limit(command, model, reply);
    return !abort && command[0] == "PFADD" && contains(command, element) ? crash_of(signal) : abort;
  };
}

Misbehaviour crashing_at(const std::string& element, const std::string& signal) {
  return [=](const hll::Command& command, hll::Model& /*model*/, hll::Reply& /*reply*/) {
    return contains(command, element) ? std::optional(crash_of(signal)) : std::nullopt;
  };
}

// "breaks SIGSEGV" for each finding of an upgrade. All of them are in PFADD on a sparse value.
std::vector<std::string> crashes_in_upgrade(const Misbehaviour& of_old,
                                            const Misbehaviour& of_new) {
  std::vector<Subject> subjects;
  subjects.push_back({std::make_unique<FakeTarget>("old", of_old)});
  subjects.push_back({std::make_unique<FakeTarget>("new", of_new)});
  CaseRunner runner(std::move(subjects), kDefaultTimeout);
  ObservationLog log;
  for (const char* text :
       {"CONFIG SET hll-sparse-max-bytes 25; PFADD k first; PFADD k b",
        "PFADD k first; PFADD k old", "PFADD k first; PFADD k a b c d e f g h new"}) {
    const JudgedCase judged = run_case(runner, case_of(text), {});
    for (const std::size_t subject : {0U, 1U}) {
      for (const Difference& difference : judged.differences({subject})) {
        log.add(case_of(text), std::nullopt, judged.trial, {subject}, difference);
      }
    }
  }
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
  classify(runner, log.all(), triage_cases(runner, log.all(), upgrade.report), upgrade);
  return mapped(upgrade.report.findings, [](const Finding& one) {
    EXPECT_EQ(one.id, "crash.pfadd.sparse");
    return std::string(name(one.change.value())) + " " + one.evidence.signal;
  });
}

TEST(SharedFaults, TheSameCrashOnBothIsOneFinding) {
  EXPECT_THAT(crashes_in_upgrade(abort_under_a_tiny_limit, abort_under_a_tiny_limit),
              ElementsAre("remains SIGABRT"));
}

TEST(SharedFaults, AnOldAbortDoesNotExcuseANewCrashUnderTheSameId) {
  for (const std::string signal : {"SIGSEGV", "SIGABRT"}) {
    EXPECT_THAT(crashes_in_upgrade(abort_under_a_tiny_limit, also_crashing_at("new", signal)),
                UnorderedElementsAre("remains SIGABRT", "breaks " + signal));
  }
}

TEST(SharedFaults, AFixAndANewCrashUnderOneIdAreBothReported) {
  EXPECT_THAT(crashes_in_upgrade(crashing_at("old", "SIGSEGV"), crashing_at("new", "SIGSEGV")),
              UnorderedElementsAre("fixes SIGSEGV", "breaks SIGSEGV"));
}

TEST(SharedFaults, AnotherSignalOnTheSameCaseIsAnotherFault) {
  EXPECT_THAT(crashes_in_upgrade(crashing_at("old", "SIGABRT"), crashing_at("old", "SIGSEGV")),
              testing::Contains("breaks SIGSEGV"));
}

TEST(SharedFaults, AWholeAuditHoldsTheUpgradeForTheNewCrash) {
  std::vector<std::unique_ptr<Target>> targets;
  const auto always = [](const hll::Command& command, hll::Model& model, hll::Reply& reply) {
    const bool is_due = command[0] == "PFADD" && command.size() == 5;
    return is_due && model.sparse_limit() >= 30 ? crash_of("SIGSEGV")
                                                : abort_under_a_tiny_limit(command, model, reply);
  };
  for (const Misbehaviour& bug : {Misbehaviour(abort_under_a_tiny_limit), Misbehaviour(always)}) {
    targets.push_back(std::make_unique<FakeTarget>(targets.empty() ? "old" : "new", bug));
  }
  const AuditOptions options{.sweeps = false, .random_cases = 60, .fails_fast = true};
  EXPECT_EQ(audit(std::move(targets), options, nullptr, {}).upgrades[0].decision.advice,
            Advice::hold);
}

// The changes in an upgrade where one version gives a wrong count once, and never again.
std::vector<std::string> changes_after_one_miscount(std::size_t flaky) {
  const auto miscount_once = [is_due = std::make_shared<bool>(true)](const hll::Command& command,
                                                                     hll::Model& /*model*/,
                                                                     hll::Reply& reply) {
    reply.number += command[0] == "PFCOUNT" && std::exchange(*is_due, false) ? 9 : 0;
    return std::optional<Failure>();
  };
  std::vector<Subject> subjects;
  for (const std::size_t subject : {kFrom, kTo}) {
    subjects.push_back({std::make_unique<FakeTarget>(
        subject == kFrom ? "old" : "new",
        subject == flaky ? Misbehaviour(miscount_once) : Misbehaviour(behave))});
  }
  CaseRunner runner(std::move(subjects), kDefaultTimeout);
  const Case source = case_of("PFADD k a; PFCOUNT k");
  const JudgedCase judged = run_case(runner, source, {});
  ObservationLog log;
  for (const auto& [comparison, judgement] : judged.judgements) {
    for (const Difference& difference : judgement.differences) {
      log.add(source, std::nullopt, judged.trial, comparison, difference);
    }
  }
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
  classify(runner, log.all(),
           triage_cases(runner, observations_to_report(log.all(), runner), upgrade.report),
           upgrade);
  return mapped(upgrade.report.findings, [](const Finding& one) {
    EXPECT_FALSE(one.evidence.confirmed);
    return std::string(name(one.change.value()));
  });
}

TEST(SharedFaults, AWrongResultThatDoesNotReproduceIsBlamedOnTheVersionThatGaveIt) {
  EXPECT_THAT(changes_after_one_miscount(kFrom), ElementsAre("fixes"));
  EXPECT_THAT(changes_after_one_miscount(kTo), ElementsAre("breaks"));
}

TEST(Candidates, EachGetsTheResultThatItGetsAlone) {
  const auto results = [](const std::vector<int>& kinds) {
    std::vector<std::unique_ptr<Target>> targets;
    for (const int kind : kinds) {
      const InjectedFault bug{static_cast<InjectedFault::Type>(kind), "PFMERGE"};
      auto target = std::make_unique<FakeTarget>(bug, false, "fake-" + std::to_string(kind));
      target->own_facts().version = target->facts().name;
      targets.push_back(std::move(target));
    }
    const AuditOptions options{.sweeps = false, .random_cases = 30, .fails_fast = true};
    return mapped(audit(std::move(targets), options, nullptr, {}).upgrades,
                  [](const Upgrade& one) { return to_json(one.report).dump(); });
  };
  const int crash = static_cast<int>(InjectedFault::Type::crash);
  const int refusal = static_cast<int>(InjectedFault::Type::refusal);
  EXPECT_THAT(results({0, refusal, crash}),
              ElementsAre(results({0, refusal}).at(0), results({0, crash}).at(0)));
}

}  // namespace
}  // namespace hllcheck::conformance
