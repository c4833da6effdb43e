// The Redis protocol, with hiredis's reader.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "harness/base/resp_stream.hpp"

struct redisReader;

namespace hllcheck::harness {

/// Reads RESP2 in bounded memory, whatever lengths a server claims.
class ReplyReader {
 public:
  ReplyReader();
  ReplyReader(const ReplyReader&) = delete;
  ReplyReader& operator=(const ReplyReader&) = delete;
  ~ReplyReader();

  void feed(std::string_view bytes);
  /// The next complete reply, if one has arrived.
  std::optional<hll::Reply> next();
  /// Why the bytes are not RESP2; empty while they are.
  [[nodiscard]] const std::string& error() const;

  struct Builder;

 private:
  std::unique_ptr<Builder> builder_;
  std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
};

}  // namespace hllcheck::harness
