#include "harness/system/files.hpp"

#include <gmock/gmock.h>

#include "harness/system/digest.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::harness {
namespace {

class FilesTest : public testing::Test {
 protected:
  FilesTest() { write_file(file_, "old"); }

  ScratchFolder folder_;
  fs::path file_ = folder_.path() / "file";
  fs::path other_ = folder_.path() / "other";
};

TEST_F(FilesTest, AnUnfinishedOutputLeavesTheOldFileAndNothingElse) {
  OutputFile(file_, Readers::anyone).write(std::string(100'000, 'x'));
  EXPECT_EQ(read_file(file_, 100), "old");
  EXPECT_THAT(files_in(folder_.path()), testing::ElementsAre(file_));
}

TEST_F(FilesTest, ALinkIsWrittenThroughAndAPrivateFileIsClosedToOthers) {
  fs::create_symlink(file_, other_);
  write_file(other_, "new", Readers::owner);
  EXPECT_TRUE(fs::is_symlink(other_));
  EXPECT_EQ(read_file(file_, 100), "new");
  EXPECT_EQ(fs::status(file_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(FilesTest, AFileThatIsMissingOrTooLongIsBadInput) {
  EXPECT_EQ(read_file(file_, 3), "old");
  EXPECT_THROW(read_file(file_, 2), InputError);
  EXPECT_THROW(read_file(other_, 100), InputError);
  EXPECT_THROW(require_writable(other_ / "file"), InputError);
  EXPECT_THROW(require_writable(folder_.path()), InputError);
}

TEST_F(FilesTest, ALockIsHeldUntilItsOwnerGoes) {
  {
    const FileLock held(other_);
    EXPECT_THAT([&] { const FileLock second(other_, "busy"); },
                testing::ThrowsMessage<CheckError>("busy"));
  }
  EXPECT_NO_THROW(FileLock(other_, "busy"));
}

TEST_F(FilesTest, AFileHasTheDigestOfItsBytes) {
  write_file(file_, "abc");
  EXPECT_THAT(sha256_of_file(file_), testing::StartsWith("ba7816bf8f01cfea"));
  EXPECT_EQ(sha256_of_file(other_), "");
}

TEST_F(FilesTest, AnInputCannotBeAnOutputByAnyName) {
  note_input(file_);
  fs::create_hard_link(file_, other_);
  EXPECT_THROW(claim_output(other_), InputError);
  EXPECT_THROW(claim_output(folder_.path() / "." / "file"), InputError);
  EXPECT_NO_THROW(claim_output(folder_.path() / "report"));
}

TEST_F(FilesTest, AnInputFolderProtectsItsFilesButMayGetNewOnes) {
  note_input(folder_.path());
  EXPECT_THAT([&] { claim_output(file_); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("it is a file in")));
  EXPECT_NO_THROW(claim_output(other_));
}

TEST_F(FilesTest, TwoOutputsCannotBeOneFileThatDoesNotExistYet) {
  fs::create_symlink("other", folder_.path() / "link");
  claim_output(other_);
  EXPECT_THAT([&] { claim_output(folder_.path() / "link"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("also writes")));
}

}  // namespace
}  // namespace hllcheck::harness
