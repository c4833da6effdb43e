#include "harness/system/waiting.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>
#include <atomic>
#include <csignal>

#include "harness/system/descriptor.hpp"

namespace hllcheck::harness {
namespace {

std::atomic<int> caught_signal{0};
// Never read, so that once written it wakes every thread.
std::atomic<int> wake_descriptor{-1};
thread_local int shields = 0;

void note_signal(int number) {
  const int saved = errno;
  caught_signal = number;
  eventfd_write(wake_descriptor, 1);
  errno = saved;
}

}  // namespace

void catch_interrupts() {
  static const Descriptor kWake(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "watch for signals");
  wake_descriptor = kWake.get();
  struct sigaction action {};
  struct sigaction hangup {};
  action.sa_handler = note_signal;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) {  // as it is under nohup
    sigaction(SIGHUP, &action, nullptr);
  }
  action.sa_handler = SIG_IGN;
  sigaction(SIGPIPE, &action, nullptr);
}

void throw_if_interrupted() {
  if (const int number = caught_signal; number != 0 && shields == 0) {
    throw Interrupted(number);
  }
}

InterruptShield::InterruptShield() { ++shields; }
InterruptShield::~InterruptShield() { --shields; }

short wait_for(int descriptor, short events, Deadline deadline) {
  for (;;) {
    std::array<pollfd, 2> watched{
        {{descriptor, events, 0}, {shields == 0 ? wake_descriptor.load() : -1, POLLIN, 0}}};
    const auto left = std::chrono::ceil<Duration>(deadline - Clock::now()).count();
    poll(watched.data(), watched.size(),
         static_cast<int>(std::clamp<Duration::rep>(left, 0, 60000)));
    throw_if_interrupted();
    if (watched[0].revents != 0 || left <= 0) {
      return watched[0].revents;
    }
  }
}

void pause_for(Duration time) { wait_for(-1, 0, after(time)); }

}  // namespace hllcheck::harness
