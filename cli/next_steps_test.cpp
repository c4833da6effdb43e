#include "cli/next_steps.hpp"

#include <gmock/gmock.h>

namespace hllcheck::cli {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> commands_in(const std::vector<Item>& steps) {
  std::vector<std::string> all;
  for (const Item& step : steps) {
    extend(all, step.commands);
  }
  return all;
}

Report report_with(Finding finding) {
  Report report;
  report.findings = {std::move(finding)};
  return report;
}

TEST(NextSteps, ARunWithoutFindingsHasNone) {
  EXPECT_THAT(steps_after_conform(Report(), {}, {}), IsEmpty());
  EXPECT_THAT(steps_after_fuzz(Report(), {}, {}, ""), IsEmpty());
  EXPECT_THAT(steps_after_reading({Report()}, {}, "repair.redis"), IsEmpty());
}

TEST(NextSteps, ConformRepeatsTheFailedCheckWithTheOptionsThatDecideItsResult) {
  Report report = report_with({.id = "pfmerge.twice"});
  report.checks = {{.id = "pfadd.repeats"}, {.id = "pfmerge.twice"}};
  const Call call{"conform",
                  {{"", {"cmd:./server {port}"}},
                   {"--only", {"--only", "commands"}},
                   {"--seed", {"--seed", "7"}},
                   {"--html", {"--html", "page.html"}}}};
  EXPECT_THAT(commands_in(steps_after_conform(report, call, {})),
              ElementsAre("hllcheck conform 'cmd:./server {port}' --seed 7 --only pfmerge.twice",
                          "hllcheck conform 'cmd:./server {port}' --only commands --seed 7 "
                          "--write-baseline known.txt"));
}

TEST(NextSteps, FuzzReplaysItsFolderIfItHasOne) {
  const Report report = report_with({.signature = {Kind::crash}});
  const BaselineFiles written{.write_baseline = "known.txt"};
  const Call call{"fuzz", {{"", {"source:."}}, {"--time", {"--time", "60"}}}};
  EXPECT_THAT(commands_in(steps_after_fuzz(report, call, written, "")),
              ElementsAre("hllcheck fuzz source:. --time 60 --out campaign"));
  EXPECT_THAT(commands_in(steps_after_fuzz(report, call, written, "out")),
              ElementsAre("hllcheck fuzz source:. --time 0"));
}

TEST(NextSteps, ARepairIsWrittenFirstAndRunOnlyIfItDoesSomething) {
  DataReport result{report_with({.origin = Origin::stored_key})};
  const Call call{"scan", {{"", {"dump.rdb"}}}};
  EXPECT_THAT(commands_in(steps_after_reading(result, call, "")), IsEmpty());
  result.report.findings[0].remedies = {{.has_repair = true}};
  EXPECT_THAT(commands_in(steps_after_reading(result, call, "")),
              ElementsAre("hllcheck scan dump.rdb --repair repair.redis"));
  EXPECT_THAT(commands_in(steps_after_reading(result, call, "my script")), IsEmpty());
  result.report.counts["repair_mends"] = 1;
  EXPECT_THAT(commands_in(steps_after_reading(result, call, "my script")),
              ElementsAre("redis-cli -h HOST -p PORT < 'my script'"));
}

TEST(NextSteps, RenamedKeysAreComparedAgainAndNotRepaired) {
  const DataReport result{report_with({.origin = Origin::stored_key}), {}, "--rename a:=b:"};
  EXPECT_THAT(commands_in(steps_after_reading(result, {"compare", {{"", {"a"}}, {"", {"b"}}}}, "")),
              ElementsAre("hllcheck compare a b --rename a:=b:"));
}

}  // namespace
}  // namespace hllcheck::cli
