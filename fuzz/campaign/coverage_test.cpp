#include "fuzz/campaign/coverage.hpp"

#include <gmock/gmock.h>

namespace hllcheck::fuzz {
namespace {

TEST(ReadLcov, CountsLinesAndBranchesOfEachFileAndInTotal) {
  const Coverage coverage = read_lcov(
      "SF:a.c\nDA:1,10\nDA:2,0\nBRDA:1,0,0,10\nBRDA:1,0,1,0\nBRDA:2,0,0,-\nLF:2\nend_of_record\n"
      "SF:b.c\nDA:2,3\nend_of_record\n");
  ASSERT_EQ(coverage.files.size(), 2);
  EXPECT_THAT(coverage.files[0].missed_lines, testing::ElementsAre(2));
  EXPECT_THAT(coverage.files[0].missed_branches, testing::ElementsAre(1, 2));
  EXPECT_EQ(coverage.total.lines, 3);
  EXPECT_EQ(coverage.total.covered_lines(), 2);
  EXPECT_EQ(coverage.total.covered_branches(), 1);
}

TEST(ReadLcov, TellsALineThatNeverRanFromOneWithoutAStatement) {
  const Coverage coverage = read_lcov("SF:a.c\nDA:2,0\nSF:b.c\nDA:2,30\n");
  EXPECT_EQ(coverage.runs_of("a.c", 2), 0);
  EXPECT_EQ(coverage.runs_of("b.c", 2), 30);
  EXPECT_EQ(coverage.runs_of("a.c", 3), std::nullopt);
}

TEST(ReadLcov, IgnoresRecordsOutsideAFileOrWithoutALineNumber) {
  EXPECT_EQ(read_lcov("DA:1,1\nSF:a.c\nDA:x,1\nDA:\n").total.lines, 0);
}

}  // namespace
}  // namespace hllcheck::fuzz
