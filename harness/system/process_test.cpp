#include "harness/system/process.hpp"

#include <gmock/gmock.h>

#include <atomic>

#include "harness/system/machine.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

Ending ending_of_script(const std::string& script, Launch launch = {}) {
  launch.command = {"sh", "-c", script};
  return run_program(launch, std::chrono::minutes(1));
}

TEST(Process, ItsStatusSignalAndBothOutputsAreReported) {
  const Ending exited = ending_of_script("echo out; echo error >&2; exit 3");
  EXPECT_EQ(exited.describe(), "exits with status 3");
  EXPECT_EQ(exited.output, "out\nerror\n");
  EXPECT_EQ(ending_of_script("kill -SEGV $$").signal, "SIGSEGV");
}

TEST(Process, ADefaultVariableYieldsToOneThatIsSet) {
  const Launch launch{.default_environment = {"ONE=default", "TWO=default"},
                      .environment = {"ONE=set"}};
  EXPECT_EQ(ending_of_script("echo $ONE $TWO", launch).output, "set default\n");
}

TEST(Process, AProgramThatTakesTooLongIsAnError) {
  EXPECT_THROW(run_program({.command = {"sleep", "60"}}, Duration(10)), CheckError);
}

TEST(Process, TheLastLinesAreSafeToShowAndNotBlank) {
  EXPECT_EQ(last_lines("a\nb\n \n\x1b\n\n", 2), "b\n\\x1b");
}

TEST(Shortages, AFailedAllocationIsTheMachinesUnlessItsSizeIsAbsurd) {
  const MachineWatch watch;
  const auto aborted = [](const char* log) { return Ending{.signal = "SIGABRT", .output = log}; };
  EXPECT_THROW(watch.rule_out_as_cause_of(aborted("Out Of Memory allocating 12304 bytes")),
               CheckError);
  EXPECT_NO_THROW(watch.rule_out_as_cause_of(aborted("Out Of Memory allocating 4294967296 bytes")));
}

TEST(Shortages, AFullDiskExplainsAnExitButNotASegfault) {
  const MachineWatch watch;
  const std::string log = "No space left on device";
  EXPECT_THROW(watch.rule_out_as_cause_of({.exit_status = 1, .output = log}), CheckError);
  EXPECT_NO_THROW(watch.rule_out_as_cause_of({.signal = "SIGSEGV", .output = log}));
}

TEST(Parallel, NoTaskStartsAfterAnExceptionWhichReachesTheCaller) {
  std::atomic<int> started{0};
  const auto fail_at_the_third = [&](std::size_t task) {
    ++started;
    if (task == 2) {
      throw CheckError("the third");
    }
  };
  EXPECT_THROW(in_parallel(100, 1, fail_at_the_third), CheckError);
  EXPECT_EQ(started, 3);
}

}  // namespace
}  // namespace hllcheck::harness
