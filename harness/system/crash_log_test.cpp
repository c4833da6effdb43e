#include "harness/system/crash_log.hpp"

#include <gmock/gmock.h>

#include "harness/base/text.hpp"

namespace hllcheck::harness {
namespace {

TEST(Stack, AFunctionIsNamedWithoutWhatDiffersBetweenBuilds) {
  for (const auto& [printed, function] : std::vector<std::pair<std::string, std::string>>{
           {"hllMerge", "hllMerge"},
           {"hllMerge.part.0", "hllMerge"},
           {"void ns::add<std::pair<int, int>>(char*, int) const", "ns::add"},
           {"(anonymous namespace)::add(int)", "add"},
           {"lib::add::h0123456789abcdef", "lib::add"}}) {
    const Frame frame = first_stack("    #0 0x55d in " + printed + " /src/hll.c:12:3").at(0);
    EXPECT_EQ(frame.function, function);
    EXPECT_EQ(frame.file, "/src/hll.c") << printed;
    EXPECT_EQ(frame.line, 12U) << printed;
  }
}

TEST(Stack, OnlyANumberAndAnAddressMakeAFrame) {
  EXPECT_EQ(frame_number("  #12 0x4a (/bin/x+0x1)"), 12U);
  for (const char* line : {"", "#", "12 0x4a", "#x 0x4a", "#1 is first"}) {
    EXPECT_EQ(frame_number(line), std::nullopt) << line;
  }
}

TEST(Stack, OwnFramesLeaveOutTheRuntimeAndStopAtHllcheck) {
  const std::vector<Frame> stack = first_stack(
      "#0 0x1 in __asan_memcpy (/bin/x+0x1)\n"
      "#1 0x2 in valkey_free /src/zmalloc.c:1\n"
      "#2 0x3 in at /usr/include/c++/12/vector:2\n"
      "#3 0x4 in merge /src/hll.c:3\n"
      "#4 0x5 in hllcheck::run() /a.cpp:4\n"
      "#5 0x6 in main /a.cpp:5\n"
      "#0 0x7 in allocate /src/hll.c:6\n");
  EXPECT_EQ(stack.size(), 6U);
  EXPECT_THAT(mapped(own_frames(stack), &Frame::function), testing::ElementsAre("merge"));
}

TEST(CrashLog, EachKindOfAssertionGivesItsWordsAndItsPlace) {
  for (const auto& [log, error] : std::vector<std::pair<std::string, std::string>>{
           {"1:M # ==> hll.c:12 'n < 8' is not true", "assertion 'n < 8'"},
           {"1:M # Guru Meditation: bad rank 63 #hll.c:12", "panic 'bad rank N'"},
           {"server: hll.c:12: add: Assertion `n < 8' failed.", "assertion 'n < 8'"},
           {"thread 'main' panicked at hll.c:12:5:\nthe index is 99", "panic 'the index is N'"}}) {
    const Crash crash = crash_in(log);
    EXPECT_EQ(crash.type, Crash::Type::assertion) << log;
    EXPECT_EQ(crash.error, error);
    EXPECT_EQ(crash.place.file, "hll.c") << log;
    EXPECT_EQ(crash.place.line, 12U) << log;
  }
}

TEST(CrashLog, ASanitizerReportsAMemoryErrorOrATrap) {
  EXPECT_EQ(crash_in("==1==ERROR: AddressSanitizer: SEGV on unknown address").type,
            Crash::Type::memory_error);
  EXPECT_EQ(crash_in("==1==ERROR: AddressSanitizer: FPE on unknown address").type,
            Crash::Type::trap);
  EXPECT_EQ(crash_in("Segmentation fault").type, Crash::Type::unexplained);
}

TEST(CrashLog, UndefinedBehaviourCountsOnlyIfNothingFatalFollows) {
  const std::string log =
      "start\nhll.c:7:3: runtime error: shift by 64\n"
      "SUMMARY: UndefinedBehaviorSanitizer: invalid-shift-exponent hll.c:7:3\n";
  EXPECT_EQ(crash_in(log).error, "invalid-shift-exponent");
  EXPECT_EQ(crash_in(log).place.line, 7U);
  EXPECT_EQ(crash_in(log + "==1==ERROR: AddressSanitizer: SEGV on 0x0").error, "SEGV");
}

TEST(CrashLog, UninitialisedMemoryNamesWhereItCameFrom) {
  const Crash crash = crash_in(
      "==1==WARNING: MemorySanitizer: use-of-uninitialized-value\n"
      "  #0 0x1 in count /hll.c:1\n\n"
      "  Uninitialized value was created by a heap allocation\n"
      "  #0 0x2 in malloc (/bin/x+0x1)\n"
      "  #1 0x3 in to_dense /hll.c:2\n");
  EXPECT_THAT(mapped(crash.frames, &Frame::function), testing::ElementsAre("count"));
  EXPECT_THAT(mapped(crash.origin, &Frame::function), testing::ElementsAre("to_dense"));
}

TEST(CrashLog, AnExcerptKeepsAnAssertionThatManyArgumentsPushDown) {
  const std::string filler = joined(std::vector<std::string>(100, "argument\n"), "");
  const std::string excerpt =
      log_excerpt("BUG REPORT START\n" + filler + "1:M # ==> hll.c:1 'n' is not true\n" + filler);
  EXPECT_LT(lines_of(excerpt).size(), 40U);
  EXPECT_THAT(telling_lines(excerpt), testing::ElementsAre("==> hll.c:1 'n' is not true"));
}

TEST(CrashLog, TheMostSpecificComplaintAboutLoadingWins) {
  EXPECT_EQ(
      complaint_in("1:M # Fatal error loading\n1:M # Can't handle RDB format version 12\nbye"),
      "Can't handle RDB format version 12");
  EXPECT_EQ(complaint_in("1:M * Unknown notice\nbye\n\n"), "bye");
}

}  // namespace
}  // namespace hllcheck::harness
