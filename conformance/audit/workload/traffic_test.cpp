#include "conformance/audit/workload/traffic.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

using testing::ElementsAre;
using testing::SizeIs;

std::string replayed(Traffic& traffic, const std::string& capture) {
  MemoryInput input("capture", capture);
  read_capture(input, traffic);
  std::vector<std::string> commands;
  traffic.replay([&](const Batch& batch) {
    for (const hll::Command& command : batch.commands) {
      commands.push_back(joined(command, " "));
    }
    return true;
  });
  return joined(commands, "; ");
}

TEST(Capture, KeepsDatabasesAndTransactionsAndLeavesOutWhatReachesOut) {
  Traffic traffic;
  EXPECT_EQ(replayed(traffic, R"(OK
1.1 [0 127.0.0.1:1] "multi"
1.2 [3 [::1]:2] "PFADD" "a" "x\"\x41"
1.3 [0 127.0.0.1:1] "pfadd" "b" "y"
1.4 [0 127.0.0.1:1] "exec"
1.5 [0 unix:/a b] "eval" "return 1" "0"
1.6 [0 lua] "pfadd" "c" "z"
1.7 [0 127.0.0.1:1] "migrate" "h" "1" "b" "0" "9"
1.8 [0 127.0.0.1:1] "blpop" "l" "0"
1.9 [0 127.0.0.1:1] "pfadd" "cu)"),
            "SELECT 3; PFADD a x\"A; SELECT 0; MULTI; PFADD b y; EXEC; EVAL return 1 0; "
            "MULTI; BLPOP l 0; EXEC");
  EXPECT_TRUE(traffic.may_be_hyperloglog("c"));
  EXPECT_FALSE(traffic.may_be_hyperloglog("l"));
  EXPECT_TRUE(traffic.remarks.gaps.empty());
}

TEST(Capture, ALineThatCannotBeReadIsAGapThatDoesNotQuoteIt) {
  Traffic traffic;
  replayed(traffic, "OK\r\nalice\r\n1.1 [0 a] \"pfadd\" \"k\"\r\n");
  ASSERT_EQ(traffic.remarks.gaps.size(), 1U);
  EXPECT_EQ(traffic.remarks.gaps[0].what, "Line 2 of capture");
  EXPECT_EQ(traffic.commands(), 1U);
}

TEST(Capture, LinesMayEndInAnyWay) {
  for (const std::string end : {"\n", "\r\n", "\r", "\r\r\n"}) {
    const std::string line = R"(1.1 [0 a] "pfadd" "k")" + end;
    Traffic traffic;
    EXPECT_EQ(replayed(traffic, line + line), "SELECT 0; PFADD k; PFADD k") << quote(end);
  }
}

TEST(Capture, EachLineMayHaveATimeBeforeIt) {
  for (const std::string prefix :
       {"Dec 30 12:00:01 ", "1798632001.5 ", "[2026-12-30 12:00:01] ", "00:00:01 +"}) {
    const std::string capture =
        fmt::format("{0}OK\n{0}1.1 [2 [::1]:3] \"pfadd\" \"k [0 a] \"\n", prefix);
    Traffic traffic;
    EXPECT_TRUE(starts_as_capture(capture)) << prefix;
    EXPECT_EQ(replayed(traffic, capture), "SELECT 2; PFADD k [0 a] ") << prefix;
    EXPECT_TRUE(traffic.remarks.gaps.empty()) << prefix;
  }
}

TEST(Capture, AScriptIsNamedByItsDigestAndItsFirstLine) {
  Traffic traffic;
  const std::string call = "1.1 [0 a] \"eval\" \"return 1\" \"0\"\n";
  replayed(traffic, "OK\n1.1 [0 a] \"pfadd\" \"k\"\n" + call + call);
  EXPECT_EQ(traffic.title_of(traffic.scripts.shape_of({"EVAL", "return 1", "0"})),
            "the script e0e1f9fabfc9d4800c877a703b823ac0578ff8db at line 3 of capture");
}

void add_to_traffic(Traffic& traffic, const hll::Command& command, std::uint32_t database = 0) {
  TrafficCall call{database, command};
  traffic.add(call);
}

std::vector<Batch> batches_of(Traffic& traffic) {
  std::vector<Batch> batches;
  traffic.replay([&](const Batch& batch) {
    batches.push_back(batch);
    return true;
  });
  return batches;
}

TEST(Traffic, ATransactionIsNeverSplitAndABatchKnowsItsDatabase) {
  Traffic traffic;
  std::vector<TrafficCall> calls(1500, {3, {"PFADD", "k", "a"}});
  traffic.add_transaction(calls);
  add_to_traffic(traffic, {"PFCOUNT", "k"}, 3);
  const std::vector<Batch> batches = batches_of(traffic);
  ASSERT_THAT(batches, SizeIs(2));
  EXPECT_THAT(batches[0].commands.back(), ElementsAre("EXEC"));
  EXPECT_THAT(batches[1].databases(), ElementsAre(3));
}

TEST(Traffic, OnlyStoredKeysThatItNamesAreLoadedBeforeIt) {
  Traffic traffic;
  add_to_traffic(traffic, {"PFCOUNT", "named"});
  traffic.start_from({.key = "named", .size = 1, .bytes = "v"});
  traffic.start_from({.key = "other", .size = 1, .bytes = "v"});
  const std::vector<Batch> batches = batches_of(traffic);
  EXPECT_THAT(mapped(batches, &Batch::is_preparation), ElementsAre(true, false));
  EXPECT_THAT(batches[0].commands,
              ElementsAre(ElementsAre("SELECT", "0"), ElementsAre("SET", "named", "v")));
}

TEST(Traffic, ARenamedHyperLogLogIsFollowed) {
  Traffic traffic;
  add_to_traffic(traffic, {"PFADD", "k", "a"});
  add_to_traffic(traffic, {"RENAME", "k", "moved"});
  add_to_traffic(traffic, {"RENAME", "list", "moved-list"});
  EXPECT_TRUE(traffic.may_be_hyperloglog("moved"));
  EXPECT_FALSE(traffic.may_be_hyperloglog("moved-list"));
}

}  // namespace
}  // namespace hllcheck::conformance
