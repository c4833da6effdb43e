// A pass must be earned, and a sound target must get one, from every command.
#include <gtest/gtest.h>

#include "conformance/audit/audit.hpp"
#include "conformance/conform/conform.hpp"
#include "conformance/replay/replay.hpp"
#include "fuzz/campaign/input_judge.hpp"
#include "harness/generate/random.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::cli {
namespace {

using Bug = InjectedFault;

std::vector<std::unique_ptr<Target>> fakes(const std::vector<Bug>& bugs) {
  std::vector<std::unique_ptr<Target>> targets;
  for (const Bug& bug : bugs) {
    targets.push_back(
        std::make_unique<FakeTarget>(bug, false, "fake " + std::to_string(targets.size())));
  }
  return targets;
}

Status of_audit(const Bug& bug, std::uint64_t seed) {
  AuditOptions options{.sweeps = false, .random_cases = 25};
  options.seed = seed;
  Report report = audit(fakes({{}, bug}), options, nullptr, {}).report;
  // A fake has no files and no replicas, which alone keeps it from a pass.
  EXPECT_NE(report.status(), Status::nothing_to_act_on);
  std::erase_if(report.gaps,
                [](const Gap& gap) { return gap.what == "Whether the data can be migrated"; });
  return report.status();
}

Status of_checks(const Bug& bug, ConformOptions options, std::uint64_t seed,
                 const std::vector<std::string>& only) {
  options.seed = seed;
  return conform(fakes({bug}), options.catalogue().select(only), options).status();
}

Status of_conform(const Bug& bug, std::uint64_t seed) {
  return of_checks(bug, {}, seed, {"pfcount", "pfmerge"});
}

Status of_generic(const Bug& bug, std::uint64_t seed) {
  return of_checks(bug, {.precision = kUsualPrecision}, seed, {"law.answers"});
}

Status of_replay(const Bug& bug, std::uint64_t /*seed*/) {
  Case whole;
  for (int round = 0; round < 8; ++round) {
    whole.add_all(case_of("PFADD k a; PFMERGE d k; PFCOUNT d"));
  }
  return replay({whole}, fakes({bug}), kDefaultTimeout).report.status();
}

// The generator stands in for the engine.
Status of_fuzz(const Bug& bug, std::uint64_t seed) {
  std::vector<Subject> subjects;
  subjects.push_back({std::move(fakes({bug}).front())});
  CaseRunner runner(std::move(subjects), kDefaultTimeout);
  const ScratchFolder scratch;
  const CampaignFolder folder(scratch.path());
  Progress quiet(true);
  const Baseline none;
  InputJudge judge(folder, quiet, {}, {none}, runner);
  const Generator generator(seed, 25, false);
  for (std::size_t number = 0; number < generator.size(); ++number) {
    judge.try_input(runner, generator.at(number));
  }
  Results results;
  judge.triage(runner, results, {});
  return results.status();
}

using StatusOf = Status (*)(const Bug&, std::uint64_t seed);

class EveryCommand : public testing::TestWithParam<StatusOf> {};

TEST_P(EveryCommand, PassesASoundTarget) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    EXPECT_EQ(GetParam()({}, seed), Status::nothing_to_act_on) << "seed " << seed;
  }
}

// A reply that is late once may be a busy machine's doing, so only a hang that stays must fail.
TEST_P(EveryCommand, PassesNoInjectedBug) {
  Random random(1);
  std::array commands{"PFADD", "PFCOUNT", "PFMERGE"};
  for (const Bug::Type type : {Bug::Type::crash, Bug::Type::wrong_reply, Bug::Type::hang}) {
    for (const Bug::When when : {Bug::When::always, Bug::When::once, Bug::When::rarely}) {
      // An audit takes seconds, so there the commands take turns.
      std::rotate(commands.begin(), commands.begin() + 1, commands.end());
      for (const char* command : std::span(commands).first(GetParam() == of_audit ? 1 : 3)) {
        const Bug bug{type, command, when, static_cast<int>(random.bits() % 3)};
        if (type != Bug::Type::hang || when == Bug::When::always) {
          EXPECT_EQ(GetParam()(bug, random.bits()), Status::findings) << bug;
        }
      }
    }
  }
}

TEST_P(EveryCommand, GivesAGapForARefusedCommand) {
  EXPECT_EQ(GetParam()({Bug::Type::refusal, "PFMERGE"}, 1), Status::not_checked);
}

TEST(GenericProfile, KeepsACrashThatComesOnceWhileItProbes) {
  EXPECT_EQ(of_generic({Bug::Type::crash, "PFCOUNT", Bug::When::once, 2}, 1), Status::findings);
}

constexpr std::array kCommandNames{"audit", "conform", "replay", "fuzz"};

INSTANTIATE_TEST_SUITE_P(Status, EveryCommand,
                         testing::Values(of_audit, of_conform, of_replay, of_fuzz),
                         [](const auto& test) { return kCommandNames.at(test.index); });

}  // namespace
}  // namespace hllcheck::cli
