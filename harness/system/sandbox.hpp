// The sandbox for a user's wrapper or command. It denies all that is not known to be harmless.
//
// A seccomp filter lets through the system calls that can only read, or that affect only the
// caller. Every other call waits for the supervisor, in the program's guard. Where the kernel has
// Landlock, that also keeps all writes in the scratch folder, whatever the supervisor decides.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "harness/system/files.hpp"

namespace hllcheck::harness {

/// A cluster node also listens on its port plus this offset.
inline constexpr int kClusterBusOffset = 10000;

struct Sandbox {
  /// The port that the program was told to listen on, or 0.
  std::uint16_t port = 0;
  /// Redis checks that it can open the log of its configuration, even if a later flag names
  /// another. With this, opening a file to append to it is no violation yet. Writing to it is one.
  bool allows_log_check = false;
  /// If it is set, the path of each file that the program opens to read, or runs, is appended here.
  fs::path list_of_files;
  /// It only makes that list, and denies nothing.
  bool only_lists = false;
};

/// Why the sandbox ended a program.
struct SandboxStop {
  enum class Cause : char {
    none,
    /// This system cannot provide the sandbox, so the program was not run.
    unavailable,
    /// The program tried to connect to a server that hllcheck did not start.
    connection,
    /// The program tried anything else that is not allowed.
    violation
  };

  Cause cause = Cause::none;
  /// What the program tried, such as "change /etc/redis.conf", or why there is no sandbox.
  std::string detail;

  explicit operator bool() const { return cause != Cause::none; }
};

inline constexpr const char* kOldKernelMessage =
    "the sandbox needs Linux 5.5 or later with seccomp, but the kernel returned an error: ";

/// The devices that a program may open for writing.
inline constexpr auto kHarmlessDevices =
    std::to_array({"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"});

/// The seccomp filter, as BPF code. The usual one is compiled once. Throws CheckError.
std::string sandbox_filter(const Sandbox& rules = {});

/// Puts the calling process in the sandbox, and returns the descriptor on which its calls wait for
/// the supervisor. Without a folder, only the filter applies. Throws CheckError, whose message says
/// what this system lacks.
Descriptor enter_sandbox(std::string filter, const fs::path& folder);

}  // namespace hllcheck::harness
