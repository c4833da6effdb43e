#include "harness/system/machine.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <fstream>

#include "harness/base/text.hpp"
#include "harness/system/crash_log.hpp"

namespace hllcheck::harness {
namespace {

// How many processes the kernel has killed for lack of memory since the machine started.
std::uint64_t oom_kills() {
  std::ifstream counts("/proc/vmstat");
  std::uint64_t count = 0;
  for (std::string name; counts >> name >> count && name != "oom_kill";) {
  }
  return counts ? count : 0;
}

// A server that fails to allocate a gigabyte or more has computed a wrong size, which is a bug.
bool reports_low_memory(std::string_view log) {
  constexpr std::string_view kWords = "Out Of Memory allocating ";
  return contains(log, kWords) &&
         std::strtoull(text_after(log, kWords).data(), nullptr, 10) < 1U << 30U;
}

// A server whose log goes elsewhere does not tell us that it could not fork. By now others may have
// ended, so a limit counts as reached if it leaves too few for the servers of a few checks.
bool is_near_the_process_limit() {
  constexpr std::uint64_t kSpareProcesses = 48;
  std::uint64_t limit = 0;
  std::uint64_t used = 0;
  if (std::ifstream("/sys/fs/cgroup/pids.max") >> limit &&
      std::ifstream("/sys/fs/cgroup/pids.current") >> used && used + kSpareProcesses > limit) {
    return true;
  }
  rlimit allowed{};
  if (getuid() == 0 || getrlimit(RLIMIT_NPROC, &allowed) != 0 ||
      allowed.rlim_cur == RLIM_INFINITY) {
    return false;
  }
  used = 0;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    // The folder has two links, and one more for each thread.
    struct stat threads {};
    if (stat((entry->path() / "task").c_str(), &threads) == 0 && threads.st_uid == getuid()) {
      used += threads.st_nlink - 2;
    }
  }
  return used + kSpareProcesses > allowed.rlim_cur;
}

}  // namespace

void rule_out_shortages(const Ending& ending) {
  if (tells_of_a_full_disk(ending.output) || ending.signal == "SIGXFSZ") {
    throw CheckError(kFullDiskAdvice);
  }
  if (reports_low_memory(ending.output)) {
    throw CheckError(
        "a test server ran out of memory. Free some memory on this machine, or raise the memory "
        "limit");
  }
  if (tells_of_a_failed_fork(ending.output) || is_near_the_process_limit()) {
    throw CheckError(kFewProcessesAdvice);
  }
}

MachineWatch::MachineWatch() : earlier_oom_kills_(oom_kills()) {}

// A program that runs out of a resource exits or aborts. SIGSEGV is a bug in any case.
void MachineWatch::rule_out_as_cause_of(const Ending& ending) const {
  if (ending.signal == "SIGKILL" && oom_kills() > earlier_oom_kills_) {
    throw CheckError(
        "this machine ran out of memory, and the kernel killed a program under test. Free some "
        "memory, or raise the memory limit");
  }
  if (ending.signal.empty() || ending.signal == "SIGXFSZ" || reports_low_memory(ending.output) ||
      (ending.signal == "SIGABRT" && tells_of_a_failed_fork(ending.output))) {
    rule_out_shortages(ending);
  }
}

}  // namespace hllcheck::harness
