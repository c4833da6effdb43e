#include "conformance/data/backup/rdb.hpp"

#include <gmock/gmock.h>
extern "C" {
#include <lzf.h>
}

#include <random>

#include "conformance/data/backup/testing.hpp"
#include "harness/base/text.hpp"
#include "hll/testing.hpp"

namespace hllcheck::conformance::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

const std::string kAbc = hll::testing::sparse_value("60f38050b1844bfb80425a");

TEST(Rdb, TheChecksumIsThePublishedOne) { EXPECT_EQ(crc64("123456789"), 0xe9c6d914c4b8d9ca); }

// No server that the tests can install writes these.
TEST(Rdb, ModuleDataAndRareRecordsAreSteppedOver) {
  const std::string fields =
      "0105"
      "024100"
      "03aabbccdd"
      "040102030405060708"
      "05026869"
      "00";
  const std::string module = "819b2b72a5efb4d400" + fields;
  const std::vector<std::pair<std::string, std::string>> records{
      {"REDIS0009", "07016b" + module},
      {"REDIS0009", "f7" + module},
      {"REDIS0013", "f302aabbccdd" + fields + "aabbccdd00"},
      {"VALKEY080", "f3026162020005067fff"},
      {"REDIS0015",
       "f2050201660167"
       "20016b05c001c002"},
      {"REDIS0015",
       "f200010166"
       "1e016b026162"},
      {"REDIS0015",
       "1d016b00"
       "06000000000200"
       "026162"},
      {"REDIS0015",
       "1f016b00"
       "06000000000200"
       "c001c002"},
      {"REDIS0015",
       "1f016b01"
       "0201660167"
       "c001c002"},
      {"REDIS0099", ""},
      {"VALKEY081", "17016b010170010166c001"},
      {"VALKEY082", "18016b01016dffffffffffffffff"},
      {"VALKEY083", ""},
      {"REDIS0012", "6b4043"},
      {"REDIS0012", "f4010203"},
      {"REDIS0010", "f6016c034c5541010164026363"},
      {"REDIS0012", "16016b010501660176"},
      {"REDIS0012", "17016b026162"},
      {"REDIS0006", "03016b030161fd0162ff016303312e35"},
      {"REDIS0006", "09016b026162"},
      {"REDIS0006", "01016b02c0ffc1ff7f"},
      {"REDIS0007",
       "0e016b02016101"
       "62"}};
  for (const auto& [signature, hex] : records) {
    const Contents read = contents_of(rdb_file(*from_hex(hex) + string_key("v", kAbc), signature));
    EXPECT_TRUE(read.gaps.empty()) << hex;
    EXPECT_EQ(read.values.at("v").bytes, kAbc) << hex;
  }
}

TEST(Rdb, WhatIsUnknownIsAGapThatNamesIt) {
  const Contents read =
      contents_of(rdb_file(string_key("a", kAbc) + "\x63" + string_key("b", kAbc)));
  EXPECT_EQ(read.values.size(), 1);
  EXPECT_THAT(read.gaps.at(0).why, AllOf(HasSubstr("opcode 99"), HasSubstr("--with")));
  for (const std::string& file :
       {"REDIS0016\xff" + std::string(8, '\0'), std::string("VALKEY083\0\x90", 11)}) {
    EXPECT_THAT(contents_of(file).gaps.at(0).why, HasSubstr("hllcheck does not know RDB format"));
  }
}

TEST(Rdb, EveryTruncationAndEveryFlippedBitIsDetected) {
  const std::string file = rdb_file(*from_hex("fe03fc0100000000000000") + string_key("v", kAbc));
  const StoredValue whole = contents_of(file).values.at("v");
  EXPECT_EQ(std::tuple(whole.database, whole.has_expired), std::tuple(3, true));
  for (std::size_t at = 0; at < file.size(); ++at) {
    EXPECT_THROW(contents_of(file.substr(0, at)), BadBackup) << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = file;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << bit));
      try {
        EXPECT_FALSE(contents_of(flipped).gaps.empty()) << at;
      } catch (const BadBackup& error) {
        EXPECT_THAT(error.what(), HasSubstr("the file"));
      }
    }
  }
}

TEST(Rdb, ALengthOfTerabytesIsRefusedAtTheLimit) {
  const std::string huge = rdb_length(std::uint64_t{1} << 42);
  for (const std::string& record : {'\0' + huge, '\0' + rdb_string("k") + huge, "\x01\x01k" + huge,
                                    '\0' + rdb_string("k") + "\xc3\x01" + huge}) {
    EXPECT_THAT([&] { contents_of(rdb_file(record)); },
                ThrowsMessage<BadBackup>(HasSubstr("limit of 4 GiB")));
  }
}

TEST(Rdb, ACompressedStringIsIntactAcrossPieces) {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::string value = kAbc;
    for (const std::size_t size = 100 + random() % 300'000; value.size() < size;) {
      const std::size_t back = 1 + random() % std::min<std::size_t>(value.size(), 9000);
      value += random() % 3 == 0 ? little_endian_bytes(random(), 4)
                                 : value.substr(value.size() - back, random() % 600);
    }
    std::string packed(2 * value.size(), '\0');
    packed.resize(lzf_compress(value.data(), value.size(), packed.data(), packed.size()));
    const std::string file = rdb_file('\0' + rdb_string("v") + '\xc3' + rdb_length(packed.size()) +
                                      rdb_length(value.size()) + packed);
    EXPECT_EQ(contents_of(file, kLongestString).values.at("v").bytes, value);
    const StoredValue start = contents_of(file).values.at("v");
    EXPECT_EQ(start.bytes, value.substr(0, kEnoughOfAValue));
    EXPECT_EQ(start.size, value.size());
  }
}

TEST(Rdb, WhatFollowsTheEndIsReadOrIsAGap) {
  const std::string file = rdb_file(string_key("a", kAbc));
  EXPECT_EQ(contents_of(file + rdb_file(string_key("b", kAbc))).values.size(), 2);
  EXPECT_TRUE(contents_of(file + std::string(40, 'e')).gaps.empty());
  EXPECT_EQ(contents_of(file + "more").gaps.size(), 1);
  EXPECT_EQ(contents_of(file + log_of({{"APPEND", "a", "x"}})).gaps.size(), 1);
}

TEST(Aof, ATruncatedLogKeepsItsEarlierCommandsAndIsAGap) {
  const std::string done = log_of({{"PFADD", "a", "a", "b", "c"}});
  const std::string open = log_of({{"MULTI"}, {"DEL", "a"}, {"EXEC"}});
  EXPECT_TRUE(contents_of(done + open).values.empty());
  for (std::size_t size = 1; size < open.size(); ++size) {
    const Contents read = contents_of(done + open.substr(0, size));
    EXPECT_EQ(read.values.at("a").bytes, kAbc);
    EXPECT_EQ(read.gaps.size(), 1) << size;
  }
}

TEST(Aof, WhatOnlyAServerCanFollowIsAGap) {
  for (const hll::Command& command :
       std::vector<hll::Command>{{"EVAL", "return 1", "0"},
                                 {"RENAMED", "a"},
                                 {"BITFIELD", "a", "SWAP", "u8", "200", "1"},
                                 {"LPUSH", "a", "b"}}) {
    EXPECT_THAT(contents_of(log_of({{"SET", "a", kAbc}, command})).gaps.at(0).why,
                HasSubstr("--with"));
  }
  EXPECT_TRUE(contents_of(log_of({{"SET", "a", kAbc}, {"JSON.SET", "b", "$", "1"}})).gaps.empty());
}

}  // namespace
}  // namespace hllcheck::conformance::testing
