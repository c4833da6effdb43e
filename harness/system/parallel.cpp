#include "harness/system/parallel.hpp"

#include <sched.h>

#include <atomic>
#include <deque>
#include <future>
#include <mutex>

namespace hllcheck::harness {
namespace {

// Each waiting task may hold several servers.
constexpr std::size_t kMostWaiting = 12;

class ThreadPool {
 public:
  ThreadPool(std::size_t tasks, std::size_t jobs, const std::function<void(std::size_t)>& work)
      : tasks_(tasks), jobs_(jobs), work_(work) {}

  /// Adds a thread, in place of one that waits or at the start.
  void add_thread();
  void end_of_wait() {
    const std::lock_guard lock(mutex_);
    ++busy_;
    --waiting_;
  }
  void start_of_wait() {
    {
      const std::lock_guard lock(mutex_);
      ++waiting_;
      if (--busy_ >= jobs_ || next_ >= tasks_ || busy_ + waiting_ >= jobs_ + kMostWaiting) {
        return;
      }
    }
    add_thread();
  }

  void finish() {
    // A thread may add another until it ends, so the list grows meanwhile.
    for (std::size_t at = 0; const std::future<void>* thread = thread_at(at); ++at) {
      thread->wait();
    }
    for (std::future<void>& thread : threads_) {
      thread.get();
    }
  }

 private:
  std::future<void>* thread_at(std::size_t at) {
    const std::lock_guard lock(mutex_);
    return at < threads_.size() ? &threads_[at] : nullptr;
  }
  // False if the thread should end: no task is left, or more than `jobs_` threads are busy.
  bool take_task(std::size_t& task) {
    const std::lock_guard lock(mutex_);
    const bool goes_on = busy_ <= jobs_ && (task = next_++) < tasks_;
    busy_ -= goes_on ? 0 : 1;
    return goes_on;
  }

  std::size_t tasks_;
  std::size_t jobs_;
  const std::function<void(std::size_t)>& work_;
  std::mutex mutex_;
  std::atomic<std::size_t> next_{0};
  std::size_t busy_ = 0;
  std::size_t waiting_ = 0;
  std::deque<std::future<void>> threads_;
};

thread_local ThreadPool* own_pool = nullptr;
thread_local int lent_turns = 0;

void ThreadPool::add_thread() {
  const std::lock_guard lock(mutex_);
  ++busy_;
  threads_.push_back(std::async(std::launch::async, [this] {
    own_pool = this;
    try {
      for (std::size_t task = 0; take_task(task);) {
        work_(task);
      }
    } catch (...) {
      next_ = tasks_;
      throw;
    }
  }));
}

}  // namespace

std::size_t usable_cores() {
  cpu_set_t cores;
  const bool known = sched_getaffinity(0, sizeof cores, &cores) == 0;
  return known ? static_cast<std::size_t>(CPU_COUNT(&cores)) : 1;
}

void in_parallel(std::size_t tasks, std::size_t jobs,
                 const std::function<void(std::size_t)>& work) {
  ThreadPool pool(tasks, jobs, work);
  for (std::size_t threads = 0; threads < std::min(jobs, tasks); ++threads) {
    pool.add_thread();
  }
  pool.finish();
}

LentTurn::LentTurn() {
  if (lent_turns++ == 0 && own_pool != nullptr) {
    own_pool->start_of_wait();
  }
}

LentTurn::~LentTurn() {
  if (--lent_turns == 0 && own_pool != nullptr) {
    own_pool->end_of_wait();
  }
}

}  // namespace hllcheck::harness
