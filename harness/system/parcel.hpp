// Passes descriptors to another process, over a unix socket.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <span>

#include "harness/system/descriptor.hpp"

namespace hllcheck::harness {

/// One byte that carries descriptors.
class Parcel {
 public:
  static constexpr std::size_t kMost = 3;
  using Numbers = std::array<int, kMost>;

  Parcel() = default;
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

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

  /// False once the other end is closed. Those that did not come are -1.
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
