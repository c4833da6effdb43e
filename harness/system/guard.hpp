// The guard: a small process that stands between hllcheck and each program that it starts.
//
// hllcheck cannot clean up after SIGKILL, but the kernel then closes its end of a socket. The guard
// sees that, and ends the program and all its descendants, even those that left its process group.
// It also drains the program's output, so that a flood fills neither memory nor disk.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "harness/system/descriptor.hpp"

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
  kListOfFiles,
  kOnlyLists,
  kWordCount,
  kFields
};

/// The main function of a guard.
[[noreturn]] void be_guard(bool talks);

/// Sends errno on a guard's socket, as the reason why the program was not started.
void report_failed_start(int socket);

/// A message of one byte that passes descriptors to another process, over a unix socket.
class Parcel : NonCopyable {
 public:
  static constexpr std::size_t kMost = 3;
  using Numbers = std::array<int, kMost>;

  bool send(int socket, std::span<const Descriptor> descriptors) {
    Numbers numbers{};
    for (std::size_t i = 0; i < descriptors.size(); ++i) {
      numbers.at(i) = descriptors[i].get();
    }
    const std::size_t bytes = descriptors.size() * sizeof(int);
    message_.msg_controllen = CMSG_SPACE(bytes);
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    *header = {CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), numbers.data(), bytes);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message_, MSG_NOSIGNAL)) >= 0;
  }

  /// False once the other end is closed. Descriptors that were not sent are -1.
  bool receive(int socket, Numbers& numbers) {
    numbers.fill(-1);
    const bool came = recvmsg(socket, &message_, MSG_CMSG_CLOEXEC) > 0;
    if (const cmsghdr* header = came ? CMSG_FIRSTHDR(&message_) : nullptr) {
      std::memcpy(numbers.data(), CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
    }
    return came;
  }

 private:
  char byte_ = 0;
  iovec content_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Numbers))> control_{};
  msghdr message_{nullptr, 0, &content_, 1, control_.data(), control_.size(), 0};
};

}  // namespace hllcheck::harness
