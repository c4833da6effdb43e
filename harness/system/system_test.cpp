#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/parallel.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck::harness {
namespace {

TEST(Parallel, TasksThatWaitRunSideBySideButNotAllAtOnce) {
  constexpr std::size_t kTasks = 200;
  std::atomic<std::size_t> running{0};
  std::vector<std::size_t> at_once(kTasks);
  in_parallel(kTasks, 2, [&](std::size_t task) {
    at_once[task] = ++running;
    const LentTurn lent;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    --running;
  });
  const auto [fewest, most] = std::minmax_element(at_once.begin(), at_once.end());
  EXPECT_GT(*fewest, 0U);
  EXPECT_GT(*most, 2U);
  EXPECT_LT(*most, 20U);
}

TEST(CrashLog, ASanitizersErrorAndTopFramesAreKept) {
  std::string log =
      "noise\n==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60 at pc 0x1\nREAD "
      "of size 1\n"
      "    #0 0x4a in __asan_memcpy (/bin/x+0x1)\n    #1 0x5b in merge /src/hll.c:12:3\n\n";
  for (int line = 0; line < 60; ++line) {
    log += "shadow bytes\n";
  }
  const std::string excerpt = log_excerpt(log + "==7==ABORTING\n");
  EXPECT_EQ(sanitizer_summary(excerpt), "heap-buffer-overflow in merge /src/hll.c:12:3");
  EXPECT_EQ(telling_lines(excerpt).back(), "in merge /src/hll.c:12:3");
  EXPECT_EQ(sanitizer_summary("Segmentation fault"), "");
}

TEST(CrashLog, ARustPanicKeepsItsPlaceAndReasonAboveALongBacktrace) {
  const std::vector<std::string> panic{"thread 'main' panicked at src/lib.rs:16:61:",
                                       "index out of bounds"};
  std::string log = joined(panic, "\n") + "\nstack backtrace:\n";
  for (int frame = 0; frame < 60; ++frame) {
    log += "   0: a frame\n";
  }
  EXPECT_EQ(telling_lines(log_excerpt(log)), panic);
}

TEST(CrashLog, AFullDiskIsToldAlsoByAWriteThatPartlyFits) {
  EXPECT_TRUE(tells_of_a_full_disk("# Write error saving DB on disk: No space left on device"));
  EXPECT_TRUE(tells_of_a_full_disk("# Short write while writing to the AOF file: (nwritten=24"));
  EXPECT_FALSE(tells_of_a_full_disk("# !!! Warning: short read while loading the AOF file"));
}

TEST(CrashLog, AFailedForkIsToldFromOtherBusyResources) {
  for (const char* log : {"# Can't save in background: fork: Resource temporarily unavailable",
                          "# Fatal: Can't initialize Background Jobs.", "run: 2: Cannot fork",
                          "RuntimeError: can't start new thread"}) {
    EXPECT_TRUE(tells_of_a_failed_fork(log)) << log;
  }
  EXPECT_FALSE(
      tells_of_a_failed_fork("* Fork CoW for RDB\nread: Resource temporarily unavailable"));
}

TEST(UserFiles, TextIsDecodedOrRefused) {
  EXPECT_EQ(decoded_text("\xef\xbb\xbfx"), "x");
  EXPECT_EQ(decoded_text(*from_hex("fffe7800e900")), "x\xc3\xa9");
  EXPECT_EQ(decoded_text(*from_hex("feff0078")), "x");
  EXPECT_THROW(decoded_text(*from_hex("fffe00d87800")), InputError);
}

}  // namespace

}  // namespace hllcheck::harness
