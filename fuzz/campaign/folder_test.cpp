#include "fuzz/campaign/folder.hpp"

#include <gmock/gmock.h>

#include "fuzz/runtime/channel.hpp"

namespace hllcheck::fuzz {
namespace {

class CampaignFolderTest : public testing::Test {
 protected:
  static void put(const fs::path& file, std::string_view content) {
    make_folder(file.parent_path());
    write_file(file, content);
  }
  static std::vector<std::string> contents_of(const fs::path& part) {
    return mapped(files_in(part), read_input);
  }

  const ScratchFolder scratch;
  const fs::path root = scratch.path() / "campaign";
  const fs::path other = scratch.path() / "other";
  const CampaignFolder folder{root};
  const FuzzTarget& target = fuzz_target_named("commands");
  const fs::path work = folder.new_work_folder(target, 0, {});
};

TEST_F(CampaignFolderTest, RefusesAFolderThatIsInUseForeignOrOfALaterFormat) {
  EXPECT_THROW(CampaignFolder{root}, CheckError);
  put(other / "corpus/mine", "x");
  EXPECT_THROW(CampaignFolder{other}, InputError);
  put(other / "hllcheck-campaign", "2\n");
  EXPECT_THROW(CampaignFolder{other}, InputError);
  EXPECT_THROW(folder.merge(other), InputError);
}

TEST_F(CampaignFolderTest, TakesOnlyCasesThatAreCompletelyWritten) {
  put(work / "effects-PFADD.case", "PFADD a x\n");
  put(work / "empty.case", "");
  put(work / "half.part", "PFADD a");
  const std::vector<Candidate> taken = folder.take_saved_cases(work);
  ASSERT_EQ(taken.size(), 1);
  EXPECT_TRUE(taken[0].is_about_effects);
  EXPECT_EQ(read_input(taken[0].file), "PFADD a x\n");
  EXPECT_THAT(folder.take_saved_cases(work), testing::IsEmpty());
}

TEST_F(CampaignFolderTest, TellsAnEnginesCrashesFromItsHangs) {
  put(work / "crash-1", "PFCOUNT a\n");
  put(work / "crash-2", "no case\xff\"");
  put(work / "default/hangs/id:0", "PFCOUNT b\n");
  const std::vector<Candidate> found = folder.harvest(work, "the log");
  ASSERT_EQ(found.size(), 2);
  EXPECT_TRUE(found[0].crash_log.has_value());
  EXPECT_EQ(found[0].input_hash, channel::input_hash("PFCOUNT a\n"));
  EXPECT_TRUE(found[1].was_fatal);
  EXPECT_FALSE(found[1].crash_log.has_value());
  EXPECT_FALSE(fs::exists(work));
}

TEST_F(CampaignFolderTest, AddsTheNewInputsOfAflsQueueToTheCorpus) {
  put(work / "default/queue/id:0,orig:seed", "old");
  put(work / "default/queue/id:1,src:0", "new");
  EXPECT_THAT(folder.harvest(work), testing::IsEmpty());
  EXPECT_THAT(contents_of(folder.corpus(target)), testing::ElementsAre("new"));
}

TEST_F(CampaignFolderTest, KeepsAnInputThatCrashedAReaderAsItIs) {
  const FuzzTarget& reader = fuzz_target_named("case-text");
  const fs::path readers_work = folder.new_work_folder(reader, 1, {});
  put(readers_work / "crash-1", "\xff");
  EXPECT_THAT(folder.harvest(readers_work), testing::IsEmpty());
  EXPECT_THAT(contents_of(folder.failing_inputs(reader)), testing::ElementsAre("\xff"));
}

TEST_F(CampaignFolderTest, ResumesWithEarlierFindingsAndTheWorkOfAKilledRun) {
  put(folder.findings() / "old.case", "PFCOUNT a\n");
  put(folder.findings() / "notes.txt", "mine");
  put(work / "crash-1", "PFCOUNT b\n");
  const std::vector<Candidate> resumed = folder.resume();
  ASSERT_EQ(resumed.size(), 2);
  EXPECT_EQ(resumed[0].file, folder.findings() / "old.case");
  EXPECT_THAT(read_input(resumed[1].file), testing::HasSubstr("PFCOUNT b"));
}

TEST_F(CampaignFolderTest, MergesEachInputOnceAndMakesFindingsPending) {
  EXPECT_THROW(folder.merge(other), InputError);
  put(other / "corpus/commands/one", "PFCOUNT a\n");
  put(other / "commands/same", "PFCOUNT a\n");
  put(other / "findings/old.case", "PFCOUNT b\n");
  folder.merge(other);
  EXPECT_THAT(contents_of(folder.corpus(target)), testing::ElementsAre("PFCOUNT a\n"));
  EXPECT_THAT(contents_of(folder.pending()), testing::ElementsAre(testing::HasSubstr("PFCOUNT b")));
}

TEST_F(CampaignFolderTest, RemembersProfilesAndRefusesAnUnknownOne) {
  const RememberedProfiles profiles{{"\"cmd:my server\"", &hll::newest_profile()}};
  folder.remember(profiles);
  EXPECT_EQ(folder.profiles(), profiles);
  put(root / "profiles", "future \"source:\"\n");
  EXPECT_THROW(static_cast<void>(folder.profiles()), InputError);
}

}  // namespace
}  // namespace hllcheck::fuzz
