#include <gmock/gmock.h>

#include <fstream>

#include "conformance/audit/parts.hpp"
#include "harness/base/resp_stream.hpp"
#include "harness/target/fake_target.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;

class UserData : public testing::Test {
 protected:
  static std::string set_of_two() {
    hll::Value value;
    value.add("a");
    value.add("b");
    return hll::serialize(value);
  }

  // Audits an append-only file with one key, and returns whether any key was tried.
  bool audit_key(const std::string& value, InjectedFault::Type on_old, InjectedFault::Type on_new) {
    const ScratchFolder folder;
    AuditOptions options;
    options.data.name = folder.path() / "appendonly.aof";
    std::string log;
    append_command(log, {"SET", "visitors", value});
    std::ofstream(options.data.name) << log;
    std::vector<Subject> subjects;
    subjects.push_back(
        {std::make_unique<FakeTarget>(InjectedFault{on_old}), &hll::newest_profile(), "Old"});
    subjects.push_back(
        {std::make_unique<FakeTarget>(InjectedFault{on_new}), &hll::newest_profile(), "New"});
    const CaseRunner runner(std::move(subjects), kDefaultTimeout);
    audit_user_data(std::array{UpgradeServers{upgrade, runner}},
                    open_source(options.data, *options.progress), options,
                    [](const StoredValue& /*value*/) {});
    return upgrade.has_tried_keys;
  }

  using Bug = InjectedFault::Type;
  Upgrade upgrade{.old_version = {"old", "Old"}, .new_version = {"new", "New"}};
  const Report& report = upgrade.report;
};

TEST_F(UserData, ASourceWithoutHyperLogLogsIsAGapAndClaimsNothing) {
  EXPECT_FALSE(audit_key("plain text", Bug::none, Bug::none));
  EXPECT_THAT(mapped(report.gaps, &Gap::why),
              ElementsAre(testing::HasSubstr("contains no HyperLogLog. ")));
  EXPECT_EQ(report.verdict.at(0).answer, "unknown");
  EXPECT_EQ(report.counts.at("hll_keys"), 0U);
  EXPECT_EQ(report.status(), Status::not_checked);
}

TEST_F(UserData, AKeyThatBothVersionsTreatAlikeIsUnchanged) {
  EXPECT_TRUE(audit_key(set_of_two(), Bug::none, Bug::none));
  EXPECT_EQ(report.verdict.at(0).answer, "unchanged");
  EXPECT_EQ(report.status(), Status::nothing_to_act_on);
}

TEST_F(UserData, ADifferentCountIsAFindingWithItsShift) {
  audit_key(set_of_two(), Bug::none, Bug::wrong_reply);
  EXPECT_THAT(mapped(report.findings, &Finding::id), ElementsAre("data.count-changes"));
  EXPECT_EQ(report.verdict.at(0).answer, "changed");
  EXPECT_TRUE(upgrade.own_shifts.any());
}

TEST_F(UserData, AKeyThatCrashesTheNewVersionBreaks) {
  audit_key(set_of_two(), Bug::none, Bug::crash);
  EXPECT_THAT(mapped(report.findings, &Finding::change), ElementsAre(Change::breaks));
  EXPECT_TRUE(upgrade.own_key_crashes_new);
}

TEST_F(UserData, AKeyThatCrashesOnlyTheOldVersionIsFixed) {
  audit_key(set_of_two(), Bug::crash, Bug::none);
  EXPECT_THAT(mapped(report.findings, &Finding::change), ElementsAre(Change::fixes));
  EXPECT_FALSE(upgrade.own_key_crashes_new);
}

TEST_F(UserData, AKeyThatCrashesBothVersionsRemains) {
  audit_key(set_of_two(), Bug::crash, Bug::crash);
  EXPECT_THAT(mapped(report.findings, &Finding::change), ElementsAre(Change::remains));
}

TEST_F(UserData, AValueThatATargetCannotTakeIsAGap) {
  EXPECT_FALSE(audit_key(set_of_two(), Bug::none, Bug::refusal));
  EXPECT_THAT(mapped(report.gaps, &Gap::what), ElementsAre("1 of your values"));
  EXPECT_EQ(report.verdict.at(0).answer, "unknown");
}

}  // namespace
}  // namespace hllcheck::conformance
