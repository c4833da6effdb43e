#include "harness/system/machine.hpp"

#include <fstream>

#include "harness/system/crash_log.hpp"

namespace hllcheck {
namespace {

// Of the whole machine, since it started.
std::uint64_t oom_kills() {
  std::ifstream counts("/proc/vmstat");
  std::uint64_t count = 0;
  for (std::string name; counts >> name >> count && name != "oom_kill";) {
  }
  return counts ? count : 0;
}

// One that asks for gigabytes at once has miscounted.
bool tells_of_little_memory(std::string_view log) {
  constexpr std::string_view kWords = "Out Of Memory allocating ";
  const std::size_t at = log.find(kWords);
  return at != std::string_view::npos &&
         std::strtoull(&log[at + kWords.size()], nullptr, 10) < 1U << 30U;
}

}  // namespace

void rule_out_shortages(const Ending& ending) {
  if (tells_of_a_full_disk(ending.output) || ending.signal == "SIGXFSZ") {
    throw CheckError(kFullDiskAdvice);
  }
  if (tells_of_little_memory(ending.output)) {
    throw CheckError("a server ran out of memory");
  }
  if (tells_of_a_failed_fork(ending.output)) {
    throw CheckError(
        "a target could not start a process or a thread; raise the limit on processes (ulimit -u), "
        "or lower --jobs");
  }
}

MachineWatch::MachineWatch() : earlier_oom_kills_(oom_kills()) {}

// A program that gives up exits or aborts. One that gets SIGSEGV has a bug, whatever else is short.
void MachineWatch::rule_out_as_cause_of(const Ending& ending) const {
  if (ending.signal == "SIGKILL" && oom_kills() > earlier_oom_kills_) {
    throw CheckError("the machine ran out of memory, and the kernel ended a target");
  }
  if (ending.signal.empty() || ending.signal == "SIGXFSZ" ||
      tells_of_little_memory(ending.output) ||
      (ending.signal == "SIGABRT" && tells_of_a_failed_fork(ending.output))) {
    rule_out_shortages(ending);
  }
}

}  // namespace hllcheck
