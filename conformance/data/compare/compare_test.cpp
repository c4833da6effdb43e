#include "conformance/data/compare/compare.hpp"

#include <gmock/gmock.h>

#include "conformance/data/backup/testing.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance::testing {
namespace {

// Runs the matcher and the tally on backups.
class BackupComparison : public ::testing::Test {
 protected:
  std::string file_of(const std::string& records) {
    const fs::path path = folder.path() / (std::to_string(++files) + ".rdb");
    write_file(path, rdb_file(records));
    return path;
  }

  Report run(const std::string& old_records, const std::vector<std::string>& shards) {
    options.old_name = file_of(old_records);
    options.new_names = mapped(shards, [&](const std::string& shard) { return file_of(shard); });
    return compare(options, {}).report;
  }

  static std::string key(const std::string& name, int count = 3) {
    return string_key(name, value_with(count));
  }

  static std::vector<std::string> ids(const Report& report) {
    return mapped(report.findings, &Finding::id);
  }

  ScratchFolder folder;
  int files = 0;
  CompareOptions options;
};

TEST_F(BackupComparison, HarmlessDifferencesAreOnlyCounted) {
  const Report report = run(key("same") + key("grew") + key("dense"),
                            {key("same") + key("grew", 4) + key("new") +
                             string_key("dense", value_with(3, hll::Encoding::dense))});
  EXPECT_EQ(report.status(), Status::nothing_to_act_on);
  for (const char* count : {"identical", "grew", "respelled", "new"}) {
    EXPECT_EQ(report.counts.at(count), 1U) << count;
  }
  EXPECT_EQ(report.counts.at("arrived"), 3U);
}

TEST_F(BackupComparison, EachKindOfLossIsAFinding) {
  const std::string expiry = '\xfc' + little_endian_bytes(std::uint64_t{1} << 45);
  const Report report =
      run(key("gone") + key("shrank") + key("text") + expiry + key("expiring"),
          {key("shrank", 2) + string_key("text", to_hex(value_with(3))) + key("expiring")});
  EXPECT_THAT(ids(report),
              ::testing::UnorderedElementsAre("compare.missing", "compare.registers-lost",
                                              "compare.damaged", "compare.expiry-lost"));
  EXPECT_EQ(report.findings.at(0).targets, options.new_names);
}

TEST_F(BackupComparison, ExactAlsoReportsWhatNewHasMore) {
  const auto until = [](int bit) { return '\xfc' + little_endian_bytes(std::uint64_t{1} << bit); };
  options.is_exact = true;
  EXPECT_THAT(ids(run(key("same") + key("merged") + until(42) + key("expiring"),
                      {key("same") + key("merged", 9) + until(45) + key("expiring") + key("new")})),
              ::testing::UnorderedElementsAre("compare.grew", "compare.expiry-later",
                                              "compare.only-in-new"));
}

TEST_F(BackupComparison, AWrongCachedCountIsAFindingUnlessOldHadIt) {
  const std::string wrong = string_key("k", value_with(3).replace(8, 8, little_endian_bytes(0)));
  EXPECT_THAT(ids(run(key("k"), {wrong})), ::testing::ElementsAre("compare.wrong-cached-count"));
  EXPECT_THAT(ids(run(wrong, {wrong})), ::testing::IsEmpty());
}

TEST_F(BackupComparison, ItIsAGapIfManyKeysHadExpired) {
  for (const int expired : {4, 5}) {
    std::string records;
    for (int i = 0; i < 10; ++i) {
      records += (i < expired ? '\xfc' + little_endian_bytes(1) : "") + key(std::to_string(i));
    }
    EXPECT_EQ(
        run(records, {records.substr(records.find(key(std::to_string(expired))))}).gaps.size(),
        expired == 5 ? 1U : 0U);
  }
}

TEST_F(BackupComparison, AKeyInADifferentDatabaseIsMissingWithAHint) {
  const Report report = run(key("k"), {"\xfe\x02" + key("k")});
  EXPECT_THAT(report.findings.at(0).actual.what,
              ::testing::HasSubstr("database 2 of NEW has a key"));
}

TEST_F(BackupComparison, AnyShardMayHaveAKeyButEveryCopyMustBeIntact) {
  EXPECT_EQ(run(key("a") + key("b"), {key("a"), key("b")}).status(), Status::nothing_to_act_on);
  EXPECT_THAT(ids(run(key("a"), {key("a"), key("a", 1)})),
              ::testing::ElementsAre("compare.registers-lost"));
}

TEST_F(BackupComparison, AKeyIsNotCalledMissingIfTheNewSideWasNotFullyRead) {
  const Report report = run(key("a") + key("b"), {key("a") + '\x63'});
  EXPECT_EQ(report.status(), Status::not_checked);
  EXPECT_EQ(report.counts.at("not_compared"), 1U);
}

TEST_F(BackupComparison, NothingToCompareIsNotAPass) {
  EXPECT_EQ(run(string_key("plain", "text"), {key("a")}).status(), Status::not_checked);
}

TEST_F(BackupComparison, TheSuggestedRenameMakesItPass) {
  const std::string before = key("a:1", 1) + key("a:2", 2);
  const std::string after = key("b:1", 1) + key("b:2", 2);
  EXPECT_THAT(run(before, {after}).headline, ::testing::EndsWith("--rename a:=b:"));
  options.renames = {"a:=b:"};
  EXPECT_EQ(run(before, {after}).status(), Status::nothing_to_act_on);
}

TEST_F(BackupComparison, TheRepairScriptCopiesOnlyValidValues) {
  options.repair = folder.path() / "script";
  const Report report =
      run(key("valid") + string_key("truncated", value_with(9).substr(0, 18)), {""});
  EXPECT_EQ(report.counts.at("repair_mends"), 1U);
  EXPECT_EQ(report.counts.at("repair_leaves"), 1U);
  EXPECT_THAT(read_file(options.repair, 1 << 20), ::testing::HasSubstr(quote(value_with(3))));
}

TEST_F(BackupComparison, AFileIsNotComparedWithItself) {
  options.old_name = file_of(key("a"));
  options.new_names = {options.old_name};
  EXPECT_THROW(compare(options, {}), InputError);
}

}  // namespace
}  // namespace hllcheck::conformance::testing
