#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"
#include "harness/system/parallel.hpp"
#include "harness/system/secrets.hpp"
#include "harness/system/user_files.hpp"

namespace hllcheck {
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

TEST(Secrets, PasswordsGoAndAllElseStays) {
  for (const auto& [text, safe] : std::vector<std::pair<std::string, std::string>>{
           {"cmd:srv --requirepass s3 --port {port}", "cmd:srv --requirepass *** --port {port}"},
           {"srv --masterauth='a b' --dir x", "srv --masterauth=*** --dir x"},
           {R"(srv --REQUIREPASS "a \" b" c)", "srv --REQUIREPASS *** c"},
           {"srv '--requirepass' s3", "srv '--requirepass' ***"},
           {"sh -c 'srv --requirepass s3' x", "sh -c 'srv --requirepass ***' x"},
           {"env REDIS_PASSWORD=s3 srv", "env REDIS_PASSWORD=*** srv"},
           {"srv --user app on '>s3' ~* --save 1 >log", "srv --user app on >*** ~* --save 1 >log"},
           {">>> 'requirepass \"s3\"'\nnext line", ">>> 'requirepass ***'\nnext line"},
           {"tests pass here\n--x 1", "tests pass here\n--x 1"}}) {
    EXPECT_EQ(without_secrets(text), safe);
    EXPECT_EQ(without_secrets(safe), safe);
  }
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

TEST(UserFiles, TextIsDecodedOrRefused) {
  EXPECT_EQ(decoded_text("\xef\xbb\xbfx"), "x");
  EXPECT_EQ(decoded_text(*from_hex("fffe7800e900")), "x\xc3\xa9");
  EXPECT_EQ(decoded_text(*from_hex("feff0078")), "x");
  EXPECT_THROW(decoded_text(*from_hex("fffe00d87800")), InputError);
}

}  // namespace

}  // namespace hllcheck
