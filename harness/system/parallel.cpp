#include "harness/system/parallel.hpp"

#include <sched.h>

#include <atomic>
#include <future>
#include <vector>

namespace hllcheck {

std::size_t usable_cores() {
  cpu_set_t cores;
  const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
  return known ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

void in_parallel(std::size_t tasks, std::size_t jobs,
                 const std::function<void(std::size_t)>& work) {
  std::atomic<std::size_t> next{0};
  const auto take_tasks = [&] {
    try {
      for (std::size_t task = next++; task < tasks; task = next++) {
        work(task);
      }
    } catch (...) {
      next = tasks;
      throw;
    }
  };
  std::vector<std::future<void>> threads;
  while (threads.size() < std::min(jobs, tasks)) {
    threads.push_back(std::async(std::launch::async, take_tasks));
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
}

}  // namespace hllcheck
