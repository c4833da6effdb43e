// Keeps a program from changing what lies outside its scratch folder, and records what it tried.
//
// The kernel stops the program at each call that writes a file, takes an address or sends a signal,
// and its guard decides. A call that is not let through seems to the program to have worked, so a
// server still starts, and can be asked what it is. This is against accidents, and is no sandbox.
#pragma once

#include <linux/seccomp.h>

#include <set>

#include "harness/system/files.hpp"

namespace hllcheck {

/// A cluster node also listens so far above its port.
inline constexpr int kClusterBusOffset = 10000;

struct Confinement {
  /// It may make files outside its folder, and change those made since this time, in nanoseconds of
  /// the system's clock. It may also listen on other ports, and talk to those. 0 allows neither.
  std::int64_t own_files_since = 0;
  /// The port that it was told to listen on.
  std::uint16_t port = 0;
  /// It is ended as soon as it calls a port that it does not listen on itself.
  bool is_trial = false;
};

/// What a confined program was kept from.
struct Trespasses {
  /// Files, addresses and processes.
  std::set<std::string> touched;
  /// Those of them on which it would have listened.
  std::set<std::string> addresses;
  std::set<std::string> peers;
  /// The kernel cannot confine, so the program was not started.
  bool was_not_confined = false;
};

Trespasses trespasses_in(const fs::path& folder);

/// In the program's process, before exec. It sends the guard what Supervisor needs, or exits.
void confine_this_process(int guard_socket, const fs::path& folder);

class Supervisor {
 public:
  Supervisor(int program_socket, fs::path folder, Confinement rules);

  /// When it is readable, call serve(). Negative if the program could not be confined.
  [[nodiscard]] int calls() const { return calls_.get(); }
  /// Answers one call. False if the program is to be ended.
  bool serve();

 private:
  // Each gives the call's result, or nothing to let it run.
  using Result = std::optional<long>;
  Result decide();
  Result open_for_writing(const fs::path& file, std::uint64_t flags);
  Result use_address(bool connects);

  /// The file that an argument names, unless the program may change it. `at` is a descriptor.
  std::optional<fs::path> forbidden_file(std::uint64_t at, std::uint64_t name, bool follows);
  [[nodiscard]] std::string memory_at(std::uint64_t address, std::size_t size) const;
  long give(const Descriptor& descriptor, std::optional<std::uint64_t> in_place_of = {}) const;

  Descriptor calls_;
  fs::path folder_;
  Confinement rules_;
  std::set<std::uint16_t> own_ports_;
  bool listens_ = false;
  bool has_called_a_peer_ = false;
  seccomp_notif call_{};
  /// The caller's folder under /proc.
  fs::path caller_;
};

/// 0 if that process is gone.
pid_t parent_of(pid_t process);

}  // namespace hllcheck
