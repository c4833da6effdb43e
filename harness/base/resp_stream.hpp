// The Redis protocol, for programs that are compiled with a user's code and so can have no
// libraries.
#pragma once

#include <optional>
#include <string>

#include "harness/base/containers.hpp"
#include "hll/reply.hpp"

namespace hllcheck::harness {

void append_command(std::string& wire, const hll::Command& command);
void append_reply(std::string& wire, const hll::Reply& reply);

/// One end of a connection. Reads and writes block, and have no timeout.
class RespStream : NonCopyable {
 public:
  virtual ~RespStream() = default;

  /// False if the other side has gone.
  [[nodiscard]] virtual bool send(std::string_view wire) = 0;
  /// The next reply, or command. Nothing if the other side has gone, or sends what is not RESP2.
  std::optional<hll::Reply> receive() { return receive(0); }
  /// Whether receive() would have to wait.
  [[nodiscard]] bool is_drained() const { return unread_.empty(); }

 private:
  /// The next bytes, valid until the next call. Empty if the other side has gone.
  virtual std::string_view read_more() = 0;

  std::optional<hll::Reply> receive(int depth);
  bool refill();
  bool read_line(std::string& line);
  bool read_bytes(std::string& bytes, std::size_t size);

  std::string_view unread_;
};

}  // namespace hllcheck::harness
