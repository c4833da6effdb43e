// The Redis protocol on a blocking socket, for programs that are compiled with a user's code and so
// can have no libraries.
#pragma once

#include <optional>
#include <string>

#include "hll/reply.hpp"

namespace hllcheck {

void append_command(std::string& wire, const hll::Command& command);
void append_reply(std::string& wire, const hll::Reply& reply);

class RespSocket {
 public:
  /// It closes the descriptor.
  explicit RespSocket(int descriptor) : descriptor_(descriptor), buffer_(1 << 18, '\0') {}
  RespSocket(const RespSocket&) = delete;
  RespSocket& operator=(const RespSocket&) = delete;
  ~RespSocket();

  /// False if the other side has gone.
  [[nodiscard]] bool send(std::string_view wire) const;
  /// The next reply, or command. Nothing if the other side has gone, or sends what is not RESP2.
  std::optional<hll::Reply> receive() { return receive(0); }
  /// Whether receive() would have to wait.
  [[nodiscard]] bool is_drained() const { return unread_.empty(); }

 private:
  std::optional<hll::Reply> receive(int depth);
  bool refill();
  bool read_line(std::string& line);
  bool read_bytes(std::string& bytes, std::size_t size);

  int descriptor_;
  std::string buffer_;
  std::string_view unread_;
};

}  // namespace hllcheck
