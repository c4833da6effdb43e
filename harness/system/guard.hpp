// The guard: a small process that stands between hllcheck and each program that it starts.
//
// hllcheck cannot clean up after SIGKILL, but the kernel then closes its end of a socket. The guard
// sees that, and ends the program and all its descendants, even those that left its process group.
// It also drains the program's output, so that a flood fills neither memory nor disk.
#pragma once

#include <string_view>

namespace hllcheck::harness {

/// The name of the guards, and of the spawner that forks them.
inline constexpr std::string_view kGuardName = "hll-guard";

/// hllcheck sends an order on this socket. The guard answers with a pid_t: its own id once it has
/// started the program, or else a negated errno.
///
/// Closing the socket asks the guard to end the program. Before it exits, the guard sends the
/// program's wait status as an int, a SandboxStop as its cause's byte and its text with a NUL, and
/// then the end of the program's output.
inline constexpr int kGuardSocket = 3;

/// An order is the size of the rest as a size_t, then strings that each end in NUL: these fields,
/// the command's words, and the environment. Without a sandbox, the filter is empty.
enum OrderField {
  kGraceMs,
  kScratchFolder,
  kStartsThere,
  kFilterInHex,
  kPort,
  kAllowsLogCheck,
  kWordCount,
  kFields
};

[[noreturn]] void be_guard(bool talks);

/// Tells hllcheck, on a guard's socket, that errno is why its program was not started.
void report_failed_start(int socket);

}  // namespace hllcheck::harness
