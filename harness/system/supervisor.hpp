// Decides the system calls that the sandbox's filter does not let through by itself.
//
// A call may change what is in the scratch folder, signal the program's own processes, and connect
// to servers that hllcheck started. Anything else ends the program. No change is ever made to look
// as if it had worked: a build step that seemed to succeed would leave an old binary to be tested.
#pragma once

#include <linux/seccomp.h>

#include <optional>

#include "harness/system/sandbox.hpp"

namespace hllcheck::harness {

/// It runs in the program's guard.
class Supervisor {
 public:
  Supervisor(Descriptor calls, const fs::path& folder, Sandbox rules);

  /// When it is readable, call serve().
  [[nodiscard]] int calls() const { return calls_.get(); }
  /// Answers one call. If it returns a reason to stop instead, the caller is left waiting.
  SandboxStop serve();

  /// Readable once the program has written to what it opened under `allows_log_check`.
  [[nodiscard]] int appended() const { return appended_.get(); }
  [[nodiscard]] SandboxStop check_appended() const;

 private:
  // Each returns 0 to let the call run, or the errno with which it fails, or the negated descriptor
  // that it returns; or it throws SandboxStop.
  [[nodiscard]] int decide();
  [[nodiscard]] int decide_on_files(std::string_view call);
  [[nodiscard]] int open_for_log_check(const fs::path& file);
  [[nodiscard]] int decide_on_file(const fs::path& file, std::string_view call, bool creates) const;
  [[nodiscard]] int decide_on_process(std::string_view call, pid_t process) const;
  [[nodiscard]] int decide_on_address(bool connects) const;
  [[nodiscard]] int decide_on_port(std::uint16_t port) const;

  /// Says whether the call only reads or runs a file, and adds that to the list if so.
  [[nodiscard]] bool lists_the_file_of(std::string_view call) const;

  [[nodiscard]] int argument(int place) const;
  /// Up to `size` bytes of the caller's memory, at the address that an argument holds.
  [[nodiscard]] std::string memory_at(int place, std::size_t size) const;
  /// The file that a name means to the caller, from the descriptor of a folder.
  [[nodiscard]] fs::path resolve(int folder, const std::string& name, bool follows) const;

  Descriptor calls_;
  fs::path folder_;
  Sandbox rules_;
  seccomp_notif call_{};
  /// The caller's folder under /proc.
  fs::path caller_;
  bool has_answered_ = false;
  /// The ends of the pipe that stands in for a log, and the last file that it stood in for.
  Descriptor appended_;
  Descriptor appending_;
  fs::path log_;
};

/// The path with its symbolic links followed, and the last one only if `follows`. /proc/self stands
/// for `own_proc`. The file need not exist. Nothing if a link may not be read.
std::optional<fs::path> real_path(const fs::path& path, bool follows, const fs::path& own_proc);

}  // namespace hllcheck::harness
