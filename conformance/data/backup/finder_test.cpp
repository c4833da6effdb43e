#include <gmock/gmock.h>

#include "conformance/data/backup/manifest.hpp"
#include "conformance/data/backup/testing.hpp"

namespace hllcheck::conformance::testing {
namespace {

TEST(Manifest, TheBaseComesFirstAndHistoryIsKeptApart) {
  const Manifest manifest = parse_manifest(
      "# comment\nfile i seq 1 type i\r\nfile h seq 1 type h\ntype b file \"the base\"\n", "d",
      "it");
  EXPECT_EQ(manifest.parts, (std::vector<fs::path>{"d/the base", "d/i"}));
  EXPECT_EQ(manifest.history, std::vector<fs::path>{"d/h"});
}

TEST(Manifest, AnInvalidOneIsRefused) {
  for (const char* text : {"", "file ../x type b", "file a type b\nfile b type b", "file a type x",
                           "type i", "file a type h"}) {
    EXPECT_THROW(parse_manifest(text, "d", "it"), BadBackup) << text;
  }
}

class BackupFolder : public ::testing::Test {
 protected:
  fs::path put(const std::string& name, const std::string& content) {
    write_file(folder.path() / name, content);
    return folder.path() / name;
  }

  Contents read(const KeySelection& selection = {}) {
    Contents found;
    const ValueVisitor visitor{[&](const StoredValue& one) { found.values[one.key] = one; }};
    find_backups(folder.path(),
                 [&](const Backup& backup) { read_backup(backup, selection, visitor, found); },
                 found, {});
    return found;
  }

  ScratchFolder folder;
  const std::string dump =
      rdb_file(string_key("a", value_with(1)) + string_key("b", value_with(2)));
};

TEST_F(BackupFolder, IncrementsAreReplayedOnTheBase) {
  const fs::path base = put("x.1.base.rdb", dump);
  put("x.1.incr.aof", log_of({{"DEL", "a"}, {"PFADD", "c", "0"}}));
  const fs::path manifest = put("x.manifest", "file x.1.base.rdb type b\nfile x.1.incr.aof type i");
  const Contents found = read();
  EXPECT_THAT(found.values, ::testing::ElementsAre(::testing::Key("b"), ::testing::Key("c")));
  EXPECT_EQ(found.files_read, 2U);
  EXPECT_TRUE(found.gaps.empty());
  EXPECT_EQ(ManifestFinder().listing(base), manifest);
}

TEST_F(BackupFolder, AMissingPartAndAPartWithoutAManifestAreGaps) {
  put("x.1.base.rdb", dump);
  EXPECT_EQ(read().gaps.at(0).why,
            "no manifest in the same folder lists this part. Copy the complete AOF folder, "
            "including the .manifest file");
  put("x.manifest", "file x.1.base.rdb type b\nfile x.1.incr.aof type i");
  EXPECT_THAT(read().gaps.at(0).why,
              ::testing::ContainsRegex("^the file is missing, although .*x.manifest lists it"));
}

TEST_F(BackupFolder, AReadmeIsLeftOutButAFailedDownloadIsAGap) {
  put("dump.rdb", dump);
  put("README", "text");
  put("redis.log.2", "text");
  put("other.rdb", "<html>Access denied</html>");
  const Contents found = read();
  EXPECT_EQ(found.values.size(), 2U);
  EXPECT_EQ(found.files_left_out, 2U);
  EXPECT_EQ(found.files_unread, 1U);
  EXPECT_THAT(found.gaps.at(0).what, ::testing::EndsWith("other.rdb"));
}

TEST_F(BackupFolder, LinksNeitherRepeatAFileNorLoop) {
  fs::create_symlink(put("dump.rdb", dump), folder.path() / "latest.rdb");
  fs::create_directory_symlink(folder.path(), folder.path() / "loop");
  EXPECT_EQ(read().holders.size(), 1U);
}

TEST_F(BackupFolder, AFolderWithoutABackupIsRefused) {
  put("notes.txt", "text");
  EXPECT_THROW(read(), BadBackup);
}

TEST_F(BackupFolder, OnlySelectedKeysAreVisited) {
  put("dump.rdb", dump);
  const Contents found = read({.match = "b"});
  EXPECT_THAT(found.values, ::testing::ElementsAre(::testing::Key("b")));
  EXPECT_EQ(found.keys(), 2U);
  EXPECT_EQ(read({.database = 1}).keys(), 0U);
}

}  // namespace
}  // namespace hllcheck::conformance::testing
