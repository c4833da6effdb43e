// The guard: a small process that stands between hllcheck and each program that it starts.
//
// hllcheck cannot clean up after SIGKILL, but the kernel then closes its end of a socket. The guard
// sees that, and ends the program and all its descendants, even those that left its process group.
// It also drains the program's output, so that a flood fills neither memory nor disk.
#pragma once

#include <string_view>

namespace hllcheck {

/// The guard is this same executable, started under this name with the arguments
/// GRACE_MILLISECONDS SCRATCH_FOLDER PROGRAM [ARGUMENT...].
inline constexpr std::string_view kGuardName = "hll-guard";

/// Closing this socket asks the guard to end the program. Before it exits, the guard sends the
/// program's wait status as an int, and then the end of its output.
inline constexpr int kGuardSocket = 3;

/// Every main() that uses Process calls this first. It does not return in a guard.
void become_guard_if_asked(int argc, char** argv);

}  // namespace hllcheck
