// An open file descriptor.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "harness/base/errors.hpp"

namespace hllcheck::harness {

inline constexpr const char* kFewProcessesAdvice =
    "hllcheck cannot start any more processes or threads. Raise the limit on processes (ulimit -u, "
    "or the container's limit), or lower --jobs";
inline constexpr const char* kLittleMemoryAdvice =
    "hllcheck ran out of memory. Free some memory, raise the limit on memory (ulimit -v, or the "
    "container's limit), or lower --jobs";

/// The message for an errno. A shortage of resources comes with what to do about it.
inline std::string system_reason(int error = errno) {
  switch (error) {
    case ENOMEM:
      return kLittleMemoryAdvice;
    case EMFILE:
      return "hllcheck has too many open files. Raise the limit on open files (ulimit -n), or "
             "lower --jobs";
    default:
      return std::generic_category().message(error);
  }
}

/// Throws CheckError with the message "cannot PURPOSE: REASON".
[[noreturn]] inline void fail_to(std::string_view purpose, int error = errno) {
  throw CheckError("cannot " + std::string(purpose) + ": " + system_reason(error));
}

class Descriptor {
 public:
  Descriptor() = default;
  /// Takes what a system call returned. Throws CheckError, saying that it could not `purpose`.
  Descriptor(int result, const char* purpose) : number_(result) {
    if (result < 0) {
      fail_to(purpose);
    }
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) {
      close(number_);
    }
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_ = -1;
};

/// The end to read, then the end to write.
inline std::pair<Descriptor, Descriptor> open_pipe() {
  std::array<int, 2> ends{-1, -1};
  const bool piped = pipe2(ends.data(), O_CLOEXEC) == 0;
  return {Descriptor(piped ? ends[0] : -1, "make a pipe"), Descriptor(ends[1], "make a pipe")};
}

/// Both ends of a unix socket of this type, to talk to a new process.
inline std::pair<Descriptor, Descriptor> open_socket_pair(int type) {
  std::array<int, 2> ends{-1, -1};
  socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data());
  return {Descriptor(ends[0], "start a process"), Descriptor(ends[1], "start a process")};
}

/// Reads once, appends the bytes to `text`, and returns what read() returned.
inline ssize_t append_read(int descriptor, std::string& text) {
  std::array<char, 1 << 16> chunk;
  const ssize_t got = read(descriptor, chunk.data(), chunk.size());
  text.append(chunk.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  return got;
}

}  // namespace hllcheck::harness
