// A stream of the Redis protocol on a blocking socket.
#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "harness/base/resp_stream.hpp"

namespace hllcheck::harness {

/// Sends all the bytes on a blocking socket. False if the other side has gone.
inline bool send_fully(int socket, std::string_view wire) {
  while (!wire.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(::send(socket, wire.data(), wire.size(), MSG_NOSIGNAL));
    if (sent < 0) {
      return false;
    }
    wire.remove_prefix(static_cast<std::size_t>(sent));
  }
  return true;
}

class RespSocket : public RespStream {
 public:
  /// It closes the descriptor.
  explicit RespSocket(int descriptor) : descriptor_(descriptor), buffer_(1 << 18, '\0') {}
  ~RespSocket() override { close(descriptor_); }

  bool send(std::string_view wire) override { return send_fully(descriptor_, wire); }

 private:
  std::string_view read_more() override {
    const ssize_t got = TEMP_FAILURE_RETRY(read(descriptor_, buffer_.data(), buffer_.size()));
    return {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
  }

  int descriptor_;
  std::string buffer_;
};

}  // namespace hllcheck::harness
