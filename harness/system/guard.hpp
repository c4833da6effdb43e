// The guard: a small process that stands between hllcheck and each program that it starts.
//
// hllcheck cannot clean up after SIGKILL, but the kernel then closes its end of a socket. The guard
// sees that, and ends the program and all its descendants, even those that left its process group.
// It also drains the program's output, so that a flood fills neither memory nor disk.
#pragma once

#include <string_view>

namespace hllcheck {

/// The name of the guards, and of the spawner that forks them.
inline constexpr std::string_view kGuardName = "hll-guard";

/// Closing this socket asks the guard to end the program. Before it exits, the guard sends the
/// program's wait status as an int, and then the end of its output.
inline constexpr int kGuardSocket = 3;

/// What hllcheck first sends on that socket: the size of the rest as a size_t, then strings that
/// each end in NUL: the grace in milliseconds, the scratch folder, the fields of a Confinement if
/// there is one, the number of the command's words, those words, and the environment.
[[noreturn]] void be_guard(bool talks);

}  // namespace hllcheck
