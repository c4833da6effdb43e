#include "harness/case/commands.hpp"

#include <gmock/gmock.h>

#include "harness/case/plan.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness::commands_test {
namespace {

using testing::ElementsAre;

std::vector<std::string> keys_in(const hll::Command& command) {
  const std::span<const std::string> keys = keys_of(command).value();
  return {keys.begin(), keys.end()};
}

TEST(CommandTable, FindsANameInAnyCaseAndNothingThatOnlyResemblesIt) {
  EXPECT_EQ(spec_of("pfMerge").name, "PFMERGE");
  EXPECT_EQ(spec_of("setrange").name, "SETRANGE");
  for (const char* unknown : {"", "PFADX", "PXADD", "GUT", "GE\x14", "FLUSHALL"}) {
    EXPECT_EQ(spec_of(unknown).name, "") << unknown;
    EXPECT_EQ(spec_of(unknown).safety, CommandSpec::Safety::administrative) << unknown;
  }
}

TEST(CommandTable, KnowsWhichArgumentsAreKeys) {
  EXPECT_THAT(keys_in({"PFADD", "k", "a"}), ElementsAre("k"));
  EXPECT_THAT(keys_in({"PFMERGE", "d", "a", "b"}), ElementsAre("d", "a", "b"));
  EXPECT_THAT(keys_in({"PFDEBUG", "GETREG", "k"}), ElementsAre("k"));
  EXPECT_THAT(keys_in({"COPY", "a", "b", "REPLACE"}), ElementsAre("a", "b"));
  EXPECT_THAT(keys_in({"PFDEBUG"}), ElementsAre());
  EXPECT_THAT(keys_in({"CONFIG", "SET", "hll-sparse-max-bytes", "1"}), ElementsAre());
  EXPECT_FALSE(keys_of({"CONFIG", "SET", "maxmemory", "1"}));
  EXPECT_FALSE(keys_of({"INFO"}));
  EXPECT_THAT(with_key_prefix({"RENAME", "a", "b"}, "p:"), ElementsAre("RENAME", "p:a", "p:b"));
}

TEST(CommandTable, TellsThePfCommandsApart) {
  EXPECT_TRUE(is_pf_command({"PFSELFTEST"}));
  EXPECT_FALSE(is_pf_command({"DEL", "k"}));
  EXPECT_TRUE(is_under_test({"pfcount"}));
  EXPECT_FALSE(is_under_test({"PFDEBUG", "GETREG", "k"}));
  EXPECT_TRUE(is_pf_write({"PFMERGE", "d"}));
  EXPECT_FALSE(is_pf_write({"PFADD"}));
  EXPECT_FALSE(is_pf_write({"PFCOUNT", "k"}));
  EXPECT_TRUE(is_essential({"DEL", "k"}));
  EXPECT_FALSE(is_essential({"RENAME", "a", "b"}));
}

TEST(CommandTable, OnlyListedSubcommandsAreQueries) {
  EXPECT_TRUE(is_query({"info", "memory"}));
  EXPECT_TRUE(is_query({"config", "get", "dir"}));
  EXPECT_TRUE(is_query({"ACL", "WHOAMI"}));
  for (const hll::Command& command : {hll::Command{"CONFIG", "SET", "dir", "."},
                                      {"CONFIG"},
                                      {"CONFIG", ""},
                                      {"FLUSHALL", ""},
                                      {"ACL", "GET"}}) {
    EXPECT_FALSE(is_query(command)) << command.back();
  }
}

TEST(CommandTable, SetNeedsLoadingOnlyForAHyperLogLog) {
  EXPECT_EQ(feature_needed({"SET", "k", hll::serialize({})}), Feature::load);
  EXPECT_EQ(feature_needed({"SET", "k", "HYLL"}), std::nullopt);
  EXPECT_EQ(feature_needed({"GETRANGE", "k", "0", "1"}), Feature::dump);
  EXPECT_EQ(Features({Feature::dump}).first_missing({Feature::dump, Feature::history}),
            Feature::history);
}

TEST(CommandTable, ForbidsWhatBreaksTheConversationOrReachesAPeer) {
  EXPECT_THAT(std::string(why_forbidden("monitor").value()), testing::HasSubstr("one RESP2 reply"));
  EXPECT_THAT(std::string(why_forbidden("MIGRATE").value()),
              testing::HasSubstr("connect to another server"));
  EXPECT_FALSE(why_forbidden("FLUSHALL"));
}

TEST(CommandTable, APlanReadsEachKeyBackOnceButNotInsideATransaction) {
  const Plan plan =
      make_plan({{Step{"PFMERGE", "b", "a", "b"}, Step{"MULTI"}, Step{"PFADD", "c"}}});
  EXPECT_THAT(mapped(plan.exchanges, [](const Exchange& one) { return one.command.back(); }),
              ElementsAre("b", "a", "b", "MULTI", "c"));
  EXPECT_THAT(plan.keys, ElementsAre("a", "b", "c"));
  EXPECT_FALSE(plan.can_be_undone);
}

}  // namespace
}  // namespace hllcheck::harness::commands_test
