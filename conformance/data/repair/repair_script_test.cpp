#include "conformance/data/repair/repair_script.hpp"

#include <gmock/gmock.h>

#include "conformance/data/backup/testing.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance::testing {
namespace {

class RepairLines : public ::testing::Test {
 protected:
  void repair(const std::string& key, const std::string& bytes, std::uint32_t database = 0) {
    StoredValue stored = value_of(bytes);
    stored.key = key;
    stored.database = database;
    script.repair(stored, diagnose(stored));
  }

  // The lines between the banner and the count of failures, split as redis-cli splits them.
  std::vector<hll::Command> commands() {
    script.finish(report);
    const std::string text = read_file(path, 1 << 20);
    const auto all = mapped(lines_of(text), [](auto line) { return redis_words(line).value(); });
    return {all.begin() + 1, all.end() - 1};
  }

  static constexpr std::size_t kKey = 3;
  static constexpr std::size_t kSpareName = 4;
  static constexpr std::size_t kAction = 8;
  ScratchFolder folder;
  fs::path path = folder.path() / "script";
  RepairScript script{path};
  Report report;
};

TEST_F(RepairLines, EachDefectGetsTheSmallestChange) {
  repair("cache", value_with(3).replace(8, 8, little_endian_bytes(99)));
  repair("newline", value_with(3) + "\n");
  repair("hex", to_hex(value_with(3)));
  repair("valid", value_with(3));
  repair("truncated", value_with(3).substr(0, 18));
  script.repair({.key = "dangerous"}, {{{Defect::can_crash}}});
  const std::vector<hll::Command> lines = commands();
  EXPECT_THAT(
      mapped(std::span(lines).subspan(1), [](const auto& line) { return line.at(kAction); }),
      ::testing::ElementsAre("header", "trim", "replace", "set-aside"));
  EXPECT_EQ(report.counts.at("repair_leaves"), 1U);
}

TEST_F(RepairLines, AnyKeyNameIsOnlyAnArgumentAndItsOriginalStaysInItsSlot) {
  const std::vector<std::string> keys{"plain", "{tag}x", "a}b", "{}", "", "two \"quoted\"\nlines"};
  for (const std::string& key : keys) {
    repair(key, value_with(3) + "\n");
  }
  const std::vector<hll::Command> lines = commands();
  ASSERT_EQ(lines.size(), 1 + keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    EXPECT_EQ(lines[i + 1].at(1), lines[1].at(1));
    EXPECT_EQ(lines[i + 1].at(kKey), keys[i]);
    EXPECT_EQ(slot_of(lines[i + 1].at(kSpareName)), slot_of(keys[i])) << keys[i];
  }
}

TEST_F(RepairLines, TheDatabaseIsSelectedWhenItChanges) {
  for (const std::uint32_t database : {2U, 2U, 0U}) {
    repair("k", value_with(3) + "\n", database);
  }
  EXPECT_THAT(mapped(commands(), [](const auto& line) { return line[0] + " " + line.back(); }),
              ::testing::ElementsAre("SELECT 2", "EVAL 2", "EVAL 2", "SELECT 0", "EVAL 0"));
}

TEST_F(RepairLines, OnlyTheOwnerCanReadTheScript) {
  script.finish(report);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THROW(RepairScript("-"), InputError);
}

}  // namespace
}  // namespace hllcheck::conformance::testing
