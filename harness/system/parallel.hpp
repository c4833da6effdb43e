// Numbered tasks shared among threads.
#pragma once

#include <functional>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

/// The cores that this process may use.
std::size_t usable_cores();

/// Calls `work` with each number below `tasks`, on up to `jobs` threads. After the first exception
/// no task is started, and the exception is thrown again here.
void in_parallel(std::size_t tasks, std::size_t jobs, const std::function<void(std::size_t)>& work);

/// For a task that is about to wait for seconds. While this object exists, another task runs in its
/// place, unless many tasks are waiting already.
class LentTurn : NonCopyable {
 public:
  LentTurn();
  ~LentTurn();
};

}  // namespace hllcheck::harness
