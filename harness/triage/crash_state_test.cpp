#include <gtest/gtest.h>

#include "harness/system/crash_log.hpp"
#include "harness/system/files.hpp"
#include "harness/triage/causes.hpp"
#include "harness/triage/results.hpp"

namespace hllcheck::harness {
namespace {

std::string report_with(const std::string& error, const std::vector<std::string>& frames) {
  std::string log = "==7==ERROR: AddressSanitizer: " + error + " on address 0x60 at pc 0x1\n";
  for (const std::string& frame : frames) {
    const auto number = static_cast<std::size_t>(&frame - frames.data());
    log += "    #" + std::to_string(number) + " 0x55d in " + frame + "\n";
  }
  return log;
}

Finding crash_with(const std::string& log, const char* command = "PFADD") {
  const Signature signature{Kind::crash, command, hll::InputClass::sparse};
  return {.id = signature.id(),
          .signature = signature,
          .targets = {"t"},
          .evidence = {.signal = "SIGABRT", .log = log_excerpt(log)},
          .origin = Origin::a_case};
}

std::string assertion_with(const std::string& file, const std::string& caller) {
  return "1:M 1 Jan # ==> " + file + ":9 'n <= room(s) in all' is not true\n" +
         report_with("ABRT", {"raise ../sysdeps/raise.c:26:13", "abort (/lib/libc.so.6+0x1)",
                              "bugReportEnd src/debug.c:2:1", "_serverAssert src/debug.c:1:1",
                              "set " + file + ":9:5", caller + " src/hyperloglog.c:20:1"});
}

bool is_accepted(const Finding& finding, const Baseline& baseline) {
  Results results{{finding}};
  results.settle(baseline);
  return results.findings.empty();
}

TEST(CrashState, HoldsOnlyTheErrorAndTheNamesOfTheCodeUnderTest) {
  const Finding crash = crash_with(report_with(
      "heap-use-after-free",
      {"__asan_memcpy (/my build/x+0x1) (BuildId: 12)", "zrealloc_usable src/zmalloc.c:1:2",
       "std::vector<int, std::allocator<int> >::at(unsigned long) /usr/include/c++/12/vector:1:2",
       "void (anonymous namespace)::fill<int>(char*, void (*)(int)) const /my (old) src/a.cc:12:3",
       "grow.part.0 (/bin/x+0x2)", "sketch::Hll::add::h0123456789abcdef src/lib.rs:4:9",
       "fourth b.c:1"}));
  const CrashState state = crash_state_of(crash);
  EXPECT_EQ(state.text(), "heap-use-after-free in fill < grow < sketch::Hll::add");
  EXPECT_EQ(crash_state_named(state.text()).parts(), state.parts());
  const Frame top = crash_in(crash.evidence.log).frames.at(0);
  EXPECT_EQ(std::pair(top.file, top.line), std::pair(std::string("/my (old) src/a.cc"), 12U));
}

TEST(CrashState, AnAssertionIsKnownWhateverCommandOrLineItComesBy) {
  const Baseline baseline =
      extended_baseline({crash_with(assertion_with("src/hyperloglog.c", "add"))}, {});
  EXPECT_EQ(crash_state_named(baseline.at(0).crash).parts(),
            (std::vector<std::string>{"assertion 'n <= room(s) in all'", "set"}));
  EXPECT_TRUE(
      is_accepted(crash_with(assertion_with("/b/hyperloglog.c", "merge"), "PFMERGE"), baseline));
  EXPECT_FALSE(
      is_accepted(crash_with(report_with("heap-use-after-free", {"set a.c:1"})), baseline));
  EXPECT_FALSE(is_accepted(crash_with("==> a.c:1 'other' is not true"), baseline));

  const Baseline of_helper = extended_baseline({crash_with(assertion_with("sds.c", "add"))}, {});
  EXPECT_FALSE(is_accepted(crash_with(assertion_with("sds.c", "merge")), of_helper));
}

TEST(CrashState, ASignalAloneCoversOnlyItsOwnId) {
  const Baseline baseline = extended_baseline({crash_with("")}, {});
  Finding other_signal = crash_with("");
  other_signal.evidence.signal = "SIGSEGV";
  EXPECT_TRUE(is_accepted(crash_with(""), baseline));
  EXPECT_FALSE(is_accepted(crash_with("", "PFMERGE"), baseline));
  EXPECT_FALSE(is_accepted(other_signal, baseline));
}

TEST(CrashState, AnEntryWithoutOneCoversNoMemoryErrorThatItDoesNotName) {
  const Finding overflow = crash_with(report_with("heap-buffer-overflow", {"set a.c:1"}));
  EXPECT_TRUE(is_accepted(crash_with(assertion_with("a.c", "add")), {{overflow.id}}));
  EXPECT_FALSE(is_accepted(overflow, {{overflow.id}}));
  EXPECT_TRUE(is_accepted(overflow, {{overflow.id, "*", "a heap-buffer-overflow of old"}}));
}

TEST(CrashState, AFunctionCountsAsRenamedOnlyIfItsOldNameIsGone) {
  const auto crash_in = [](const std::string& function) {
    return crash_with(report_with("SEGV", {function + " a.c:1", "pfadd a.c:2"}));
  };
  const Baseline baseline = extended_baseline({crash_in("old_name")}, {});
  const std::vector<Finding> now{crash_in("new_name")};
  const ScratchFolder folder;
  for (const auto& [names, is_same] : {std::pair<std::string, bool>("new_name;pfadd;", true),
                                       {"new_name;old_name;pfadd;", false},
                                       {"a script", false}}) {
    std::string content = names;
    std::replace(content.begin(), content.end(), ';', '\0');
    write_file(folder.path() / "program", content);
    const ProgramNames program(folder.path() / "program");
    EXPECT_EQ(is_accepted(now[0], with_renames(baseline, now, program)), is_same) << names;
  }
}

}  // namespace
}  // namespace hllcheck::harness
