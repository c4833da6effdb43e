// Every wait has a deadline, and ends at once on Ctrl-C or SIGTERM, so that destructors clean up.
#pragma once

#include <chrono>
#include <exception>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;
using Deadline = Clock::time_point;

inline Deadline after(Duration time) { return Clock::now() + time; }

inline double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

/// Milliseconds since 1970.
inline std::int64_t unix_milliseconds() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now().time_since_epoch()).count();
}

struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  [[nodiscard]] const char* what() const noexcept override { return "the run was interrupted"; }

  int signal;
};

/// From now on SIGINT, SIGTERM and SIGHUP make waits throw Interrupted, and SIGPIPE is ignored.
void catch_interrupts();
void throw_if_interrupted();

/// While one exists, this thread's waits go on after an interrupt, so that it can clean up.
class InterruptShield : NonCopyable {
 public:
  InterruptShield();
  ~InterruptShield();
};

/// The poll() events that occurred on a descriptor, or 0 at the deadline.
short wait_for(int descriptor, short events, Deadline deadline);
void pause_for(Duration time);

}  // namespace hllcheck::harness
