#include "conformance/audit/workload/workload.hpp"

#include <gmock/gmock.h>

#include "conformance/audit/workload/breakage.hpp"
#include "harness/target/fake_target.hpp"

namespace hllcheck::conformance {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

constexpr const char* kVisitorsKey = "uv:home";

// A fake server with what the workload needs of SCAN and FLUSHALL, and with this bug.
Misbehaviour serving_traffic(const Misbehaviour& bug) {
  return [=](const hll::Command& command, hll::Model& model, hll::Reply& reply) {
    if (command[0] == "FLUSHALL") {
      model = hll::Model();
    } else if (command[0] == "SCAN") {
      reply = hll::Reply::array(
          {hll::Reply::bulk("0"), hll::Reply::array({hll::Reply::bulk(kVisitorsKey)})});
    }
    return bug(command, model, reply);
  };
}

std::optional<Failure> miscount_several(const hll::Command& command, hll::Model& /*model*/,
                                        hll::Reply& reply) {
  reply.number += command[0] == "PFCOUNT" && reply.number > 1 ? 1 : 0;
  return std::nullopt;
}

std::optional<Failure> crash_in_pfcount(const hll::Command& command, hll::Model& /*model*/,
                                        hll::Reply& /*reply*/) {
  return command[0] == "PFCOUNT" ? std::optional(crash_of("SIGSEGV")) : std::nullopt;
}

class WorkloadComparison : public testing::Test {
 protected:
  void capture() {
    for (const hll::Command& command : commands) {
      TrafficCall call{0, command};
      traffic.add(call);
    }
  }

  // Returns the answer of the verdict.
  std::string compare(const Misbehaviour& of_old, const Misbehaviour& of_new) {
    capture();
    const FakeTarget from("old", serving_traffic(of_old));
    const FakeTarget to("new", serving_traffic(of_new));
    compare_workload({{}, traffic, {&from, &to}, shows_values}, upgrade);
    return report.verdict.at(0).answer;
  }

  [[nodiscard]] std::string case_text() const { return evidence_text(report.findings.at(0)); }

  Commands commands{{"PFADD", kVisitorsKey, "alice"},
                    {"SET", "unrelated", "1"},
                    {"PFADD", kVisitorsKey, "bobby", "carol"},
                    {"PFCOUNT", kVisitorsKey}};
  Traffic traffic;
  bool shows_values = false;
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
  const Report& report = upgrade.report;
};

TEST_F(WorkloadComparison, EqualRepliesAndValuesAreCounted) {
  EXPECT_EQ(compare(behave, behave), "unchanged");
  EXPECT_EQ(upgrade.matching_commands, 3U);
  EXPECT_EQ(report.counts.at("workload_values_compared"), 1U);
}

TEST_F(WorkloadComparison, TrafficWithoutHyperLogLogsIsAGap) {
  commands = {{"SET", "unrelated", "1"}};
  EXPECT_EQ(compare(behave, behave), "unknown");
  EXPECT_THAT(report.gaps, SizeIs(1));
}

TEST_F(WorkloadComparison, ADifferentReplyGetsAShortCaseWithoutTheUsersData) {
  EXPECT_EQ(compare(behave, miscount_several), "changed");
  ASSERT_THAT(mapped(report.findings, &Finding::id), ElementsAre("workload.reply.pfcount"));
  EXPECT_THAT(case_text(), HasSubstr("PFCOUNT"));
  for (const char* word : {"alice", "bobby", "carol", "home", "unrelated"}) {
    EXPECT_THAT(finding_text(report.findings[0]), Not(HasSubstr(word)));
  }
  EXPECT_EQ(upgrade.matching_commands, 0U);
}

TEST_F(WorkloadComparison, ShowValuesKeepsTheKey) {
  shows_values = true;
  compare(behave, miscount_several);
  EXPECT_THAT(mapped(report.findings.at(0).remarks, &Remark::words),
              Contains("on keys such as uv:home"));
}

TEST_F(WorkloadComparison, ADifferentFinalValueIsBlamedOnTheCommandThatLeftIt) {
  commands.pop_back();
  const auto adding_more = [](const hll::Command& command, hll::Model& model,
                              hll::Reply& /*reply*/) {
    if (command[0] == "PFADD" && command.size() == 4) {
      model.run({"PFADD", command[1], "extra"});
    }
    return std::optional<Failure>();
  };
  EXPECT_EQ(compare(behave, adding_more), "changed");
  EXPECT_THAT(mapped(report.findings, &Finding::id), ElementsAre("workload.value.pfadd"));
}

TEST_F(WorkloadComparison, ACallThatStartsToFailIsReportedAsFailingWithTheKindOfError) {
  commands.push_back({"PFCOUNT", "empty"});
  const auto failing = [](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
    if (command[0] == "PFCOUNT") {
      reply = reply.number == 0 ? hll::Reply::error("ERR alice: Attempt to modify a readonly table")
                                : hll::Reply::integer(reply.number + 1);
    }
    return std::optional<Failure>();
  };
  compare(behave, failing);
  ASSERT_THAT(mapped(report.findings, &Finding::change), ElementsAre(Change::breaks));
  EXPECT_THAT(report.findings[0].title,
              HasSubstr("fails on New (1 call) with an error: the script changes"));
  EXPECT_EQ(kind_of_error(hll::Reply::error("ALICE alice")).find("alice"), std::string::npos);
}

TEST_F(WorkloadComparison, AWorkaroundBreaksWhatFailsOnlyUnderIt) {
  const auto refusing = [](const std::vector<std::string>& names) {
    return [=](const hll::Command& command, hll::Model& /*model*/, hll::Reply& reply) {
      reply = contains(names, command[0]) ? hll::Reply::error("NOPERM") : reply;
      return std::optional<Failure>();
    };
  };
  capture();
  const FakeTarget plain("plain", refusing({"SET"}));
  const FakeTarget restricted("restricted", refusing({"SET", "PFADD", "PFCOUNT"}));
  const Breakage breakage = breakage_under({{}, traffic, {&plain, &restricted}}, {});
  EXPECT_THAT(breakage.commands, ElementsAre("PFADD", "PFCOUNT"));
  EXPECT_EQ(breakage.text, "PFADD (2 calls) and PFCOUNT (1 call)");
  EXPECT_EQ(breakage.calls, 3U);
}

TEST_F(WorkloadComparison, ARandomReplyIsNoFinding) {
  const auto calls = std::make_shared<std::atomic<int>>(0);
  const auto random = [calls](const hll::Command& command, hll::Model& /*model*/,
                              hll::Reply& reply) {
    reply.number = command[0] == "PFCOUNT" ? ++*calls : reply.number;
    return std::optional<Failure>();
  };
  compare(random, random);
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.not_tested, Contains(HasSubstr("between two runs on the same version")));
}

TEST_F(WorkloadComparison, ACrashOfTheNewVersionBreaksAndLeavesTheRestAsAGap) {
  compare(behave, crash_in_pfcount);
  ASSERT_THAT(mapped(report.findings, &Finding::id), ElementsAre("workload.crash.pfcount"));
  EXPECT_EQ(report.findings[0].change, Change::breaks);
  EXPECT_THAT(mapped(report.gaps, &Gap::what), ElementsAre("The rest of your traffic"));
}

TEST_F(WorkloadComparison, ACrashOfBothVersionsRemains) {
  compare(crash_in_pfcount, crash_in_pfcount);
  EXPECT_THAT(mapped(report.findings, &Finding::change), ElementsAre(Change::remains));
}

}  // namespace
}  // namespace hllcheck::conformance
