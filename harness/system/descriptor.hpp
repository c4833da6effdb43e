// An open file descriptor.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>

#include "harness/base/errors.hpp"

namespace hllcheck::harness {

/// The words for the current errno.
inline std::string system_reason() { return std::generic_category().message(errno); }

class Descriptor {
 public:
  Descriptor() = default;
  /// Takes what a system call returned. Throws CheckError, saying that it could not `purpose`.
  Descriptor(int result, const char* purpose) : number_(result) {
    if (result < 0) {
      const std::string reason = system_reason();
      throw CheckError(std::string("cannot ") + purpose + ": " + reason);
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

}  // namespace hllcheck::harness
