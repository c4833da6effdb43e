#include "conformance/audit/workload/calls.hpp"

#include <gmock/gmock.h>

#include "harness/base/text.hpp"
#include "harness/system/digest.hpp"

namespace hllcheck::conformance {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST(Calls, KeysAreFoundInScriptsAndInUnknownCommands) {
  const auto keys = [](const hll::Command& command) { return joined(key_arguments(command), " "); };
  EXPECT_EQ(keys({"PFMERGE", "a", "b"}), "a b");
  EXPECT_EQ(keys({"EVAL", "body", "1", "a", "argument"}), "a");
  EXPECT_EQ(keys({"FCALL", "f", "9", "a"}), "a");
  EXPECT_EQ(keys({"EVALSHA", "digest", "-1", "a"}), "");
  EXPECT_EQ(keys({"JSON.SET", "a", "b"}), "a");
  EXPECT_EQ(keys({"PING"}), "");
}

TEST(Calls, AnExpiryIsPostponedUnlessItRemovesTheKeyAtOnce) {
  const auto postponed = [](hll::Command command) {
    postpone_expiry(command);
    return joined(command, " ");
  };
  EXPECT_EQ(postponed({"EXPIRE", "k", "5"}), "EXPIRE k 1000000005");
  EXPECT_EQ(postponed({"SET", "k", "v", "px", "5"}), "SET k v px 1000000000005");
  EXPECT_EQ(postponed({"SET", "EX", "5"}), "SET EX 5");
  EXPECT_EQ(postponed({"EXPIRE", "k", "0"}), "EXPIRE k 0");
  EXPECT_EQ(postponed({"RESTORE", "k", "0", "v"}), "RESTORE k 0 v");
}

TEST(Calls, TheRepliesOfExecGoToItsCommandsUnlessItWasAborted) {
  const std::vector<hll::Command> commands{{"MULTI"}, {"PFCOUNT", "k"}, {"EXEC"}};
  const hll::Reply queued = hll::Reply::bulk("QUEUED");
  const hll::Reply results = hll::Reply::array({hll::Reply::integer(7)});
  Replies replies{hll::Reply::ok(), queued, results};
  unpack_transactions(commands, replies);
  EXPECT_EQ(replies[1].number, 7);
  replies = {hll::Reply::ok(), queued, hll::Reply::error("EXECABORT")};
  unpack_transactions(commands, replies);
  EXPECT_EQ(replies[1].text, "QUEUED");
}

TEST(Calls, ErrorsAreAlikeIfTheirCodesAre) {
  EXPECT_TRUE(are_alike(hll::Reply::error("ERR one"), hll::Reply::error("ERR other")));
  EXPECT_FALSE(are_alike(hll::Reply::error("ERR one"), hll::Reply::error("WRONGTYPE one")));
  EXPECT_FALSE(are_alike(hll::Reply::error("ERR"), hll::Reply::bulk("ERR")));
}

TEST(Calls, ADifferenceWithinOneVersionIsChance) {
  const auto agreement = [](const std::vector<std::int64_t>& counts) {
    return agreement_at(
        mapped(counts, [](std::int64_t one) { return Replies{hll::Reply::integer(one)}; }), 0);
  };
  EXPECT_EQ(agreement({1, 1}), Agreement::same);
  EXPECT_EQ(agreement({1, 2, 1, 2}), Agreement::differ);
  EXPECT_EQ(agreement({1, 2, 1, 3}), Agreement::by_chance);
  EXPECT_EQ(agreement({1, 1, 2, 1}), Agreement::by_chance);
}

TEST(Scripts, AFileIsFoundByItsDigestWhateverItsLastLineEndsIn) {
  const hll::Command call{"EVALSHA", "E0E1F9FABFC9D4800C877A703B823AC0578FF8DB", "0"};
  Scripts scripts;
  EXPECT_EQ(scripts.body_of(call), nullptr);
  scripts.add_file("one.lua", "return 1\r\n");
  ASSERT_NE(scripts.body_of(call), nullptr);
  EXPECT_EQ(*scripts.body_of(call), "return 1");
  EXPECT_THAT(scripts.shape_of(call).title, EndsWith("(one.lua)"));
  EXPECT_FALSE(scripts.may_use_hyperloglogs(call));
}

TEST(Scripts, AFileIsFoundAfterBlanksWereAddedToItsLines) {
  Scripts scripts;
  scripts.add_file("one.lua", "local a = 1 \nreturn a\t\n  \n");
  EXPECT_NE(scripts.body_of({"EVALSHA", sha1("local a = 1\nreturn a\n"), "0"}), nullptr);
}

TEST(Scripts, AFunctionIsFoundInItsLibrary) {
  Scripts scripts;
  scripts.learn_from({"FUNCTION", "LOAD", "#!lua name=lib\nregister('visit', call('PfAdd'))"});
  EXPECT_TRUE(scripts.may_use_hyperloglogs({"FCALL", "visit", "0"}));
  EXPECT_EQ(scripts.body_of({"FCALL", "vis", "0"}), nullptr);
  EXPECT_THAT(scripts.loading(), ElementsAre(Contains("REPLACE")));
}

TEST(Scripts, ABodyThatWasSentAsADigestIsNotQuoted) {
  const Shape shape = Scripts().shape_of({"EVALSHA", "return 'alice'", "0"});
  EXPECT_THAT(shape.title + shape.slug, Not(HasSubstr("alice")));
}

}  // namespace
}  // namespace hllcheck::conformance
