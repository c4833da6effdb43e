#include "conformance/data/backup/aof_effects.hpp"

#include <gmock/gmock.h>

#include "conformance/data/backup/testing.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance::testing {
namespace {

class AofReplay : public ::testing::Test {
 protected:
  void replay(const std::vector<hll::Command>& commands) {
    for (const hll::Command& command : commands) {
      ASSERT_TRUE(apply_command(keys, command)) << command[0];
    }
  }

  const HeldKey& at(const std::string& key, std::uint32_t database = 0) {
    return keys.databases.at(database).at(key);
  }

  HeldKeys keys{"the log", HeldKeys::kStartOfAString};
};

TEST_F(AofReplay, PfCommandsLeaveTheBytesThatAServerWould) {
  const std::vector<hll::Command> commands{{"PFADD", "a", "1", "2"},
                                           {"PFADD", "b", "3"},
                                           {"PFMERGE", "c", "a", "b"},
                                           {"PFCOUNT", "c"},
                                           {"PFDEBUG", "TODENSE", "b"}};
  replay(commands);
  hll::Model model(hll::Profile{});
  for (const hll::Command& command : commands) {
    model.run(command);
  }
  for (const char* key : {"a", "b", "c"}) {
    EXPECT_EQ(at(key).bytes, model.stored(key).value()) << key;
  }
}

TEST_F(AofReplay, SetClearsTheExpiryUnlessItIsKept) {
  replay({{"SET", "a", "1", "pxat", "5000"}, {"SET", "a", "2", "KEEPTTL"}});
  EXPECT_EQ(at("a").expires_at, 5000);
  replay({{"EXPIREAT", "a", "7"}, {"SET", "a", "3", "NX"}});
  EXPECT_EQ(at("a").expires_at, 7000);
  EXPECT_EQ(at("a").bytes, "2");
  replay({{"SET", "a", "4"}});
  EXPECT_EQ(at("a").expires_at, std::nullopt);
}

TEST_F(AofReplay, AnOperandIsNeverReadAsAnOption) {
  replay({{"SET", "a", "old"}, {"SET", "a", "new", "IFEQ", "NX"}});
  EXPECT_EQ(at("a").bytes, "new");
  replay({{"SORT", "list", "LIMIT", "0", "1", "BY", "STORE", "STORE", "a"}});
  EXPECT_EQ(at("a").type, HeldKey::Type::other_or_gone);
  EXPECT_EQ(keys.find("STORE"), nullptr);
}

TEST_F(AofReplay, KeysMoveBetweenNamesAndDatabases) {
  replay({{"SET", "a", "x"},
          {"RENAME", "a", "b"},
          {"COPY", "b", "c", "DB", "2"},
          {"MOVE", "b", "1"},
          {"SWAPDB", "1", "3"}});
  EXPECT_TRUE(keys.current().empty());
  EXPECT_EQ(at("b", 3).bytes, "x");
  replay({{"SELECT", "3"}, {"FLUSHDB"}});
  EXPECT_TRUE(keys.current().empty());
  EXPECT_EQ(at("c", 2).bytes, "x");
}

TEST_F(AofReplay, StringEditsAreApplied) {
  replay({{"SETRANGE", "s", "1", "b"},
          {"APPEND", "s", "c"},
          {"SETBIT", "s", "1", "1"},
          {"INCRBY", "n", "5"},
          {"DECR", "n"}});
  EXPECT_EQ(at("s").bytes, "@bc");
  EXPECT_EQ(at("n").bytes, "4");
}

TEST_F(AofReplay, BitfieldFollowsEachOverflowMode) {
  for (const auto& [mode, result] :
       {std::pair("WRAP", "\x04"), {"SAT", "\xff"}, {"FAIL", "\xfa"}}) {
    replay({{"SET", "k", "\xfa"}, {"BITFIELD", "k", "OVERFLOW", mode, "INCRBY", "u8", "#0", "10"}});
    EXPECT_EQ(at("k").bytes, result) << mode;
  }
}

TEST_F(AofReplay, BitopCombinesItsSources) {
  replay({{"MSET", "a", "\x0f", "b", "\x33", "c", "\x55"}});
  for (const auto& [operation, result] : {std::pair("AND", "\x01"),
                                          {"or", "\x7f"},
                                          {"XOR", "\x69"},
                                          {"DIFF", "\x08"},
                                          {"ONE", "\x68"}}) {
    replay({{"BITOP", operation, "d", "a", "b", "c"}});
    EXPECT_EQ(at("d").bytes, result) << operation;
  }
  replay({{"BITOP", "OR", "d", "missing"}});
  EXPECT_EQ(keys.find("d"), nullptr);
}

TEST_F(AofReplay, OnlyTheStartOfALongOrdinaryStringIsHeld) {
  replay({{"SETRANGE", "s", "100000000", "x"}, {"SET", "v", value_with(1, hll::Encoding::dense)}});
  EXPECT_EQ(at("s").size, 100'000'001U);
  EXPECT_EQ(at("s").bytes.size(), HeldKeys::kStartOfAString);
  EXPECT_TRUE(at("v").is_complete());
}

TEST_F(AofReplay, RestoreUnpacksItsPayload) {
  const std::string payload =
      with_checksum('\0' + rdb_string(value_with(3)) + std::string("\x0b\0", 2));
  replay({{"RESTORE", "k", "9000", payload, "ABSTTL", "FREQ", "1"}});
  EXPECT_EQ(at("k").bytes, value_with(3));
  EXPECT_EQ(at("k").expires_at, 9000);
}

TEST_F(AofReplay, RemovingASlotRemovesOnlyItsKeys) {
  const std::string slot = std::to_string(slot_of("a"));
  replay({{"MSET", "a", "1", "b", "2"},
          {"CLUSTER", "FLUSHSLOT", slot},
          {"SET", "{a}later", "3"},
          {"TRIMSLOTS", "RANGES", "1", slot, slot}});
  EXPECT_EQ(keys.current().size(), 1U);
  EXPECT_EQ(at("b").bytes, "2");
}

TEST_F(AofReplay, UnknownFormsAndImpossibleCommandsAreNotGuessed) {
  replay({{"SET", "string", "x"}, {"LPUSH", "list", "x"}});
  for (const hll::Command& command : std::vector<hll::Command>{{"SET", "k"},
                                                               {"SET", "k", "v", "NEW"},
                                                               {"SET", "k", "v", "EX"},
                                                               {"SELECT", "1x"},
                                                               {"MSETEX", "-1", "k", "v"},
                                                               {"SADD", "string", "x"},
                                                               {"APPEND", "list", "x"}}) {
    EXPECT_FALSE(apply_command(keys, command)) << ::testing::PrintToString(command);
  }
}

TEST(AofKeys, ACommandNamesTheKeysThatItMayChange) {
  EXPECT_EQ(keys_named_in({"PFADD", "k", "element"}).value().size(), 1U);
  EXPECT_EQ(keys_named_in({"RENAME", "from", "to"}).value().size(), 2U);
  EXPECT_EQ(keys_named_in({"FT.CREATE", "index"}).value().size(), 0U);
  EXPECT_FALSE(keys_named_in({"FLUSHALL"}));
  EXPECT_FALSE(keys_named_in({"EVAL", "return 1", "0"}));
}

}  // namespace
}  // namespace hllcheck::conformance::testing
