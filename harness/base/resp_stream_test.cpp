#include "harness/base/resp_stream.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

// Delivers its bytes in chunks of a fixed size, and then acts as a closed connection.
class ChunkedRespStream final : public RespStream {
 public:
  ChunkedRespStream(std::string wire, std::size_t chunk) : wire_(std::move(wire)), chunk_(chunk) {}
  bool send(std::string_view /*wire*/) override { return false; }

 private:
  std::string_view read_more() override {
    const std::string_view next = std::string_view(wire_).substr(at_, chunk_);
    at_ += next.size();
    return next;
  }

  std::string wire_;
  std::size_t chunk_;
  std::size_t at_ = 0;
};

TEST(RespStream, ACommandIsAnArrayOfBulkStrings) {
  std::string wire;
  append_command(wire, {"GET", ""});
  EXPECT_EQ(wire, "*2\r\n$3\r\nGET\r\n$0\r\n\r\n");
}

TEST(RespStream, EveryKindOfReplyReadsBackInChunksOfAnySize) {
  const std::string wire =
      "*6\r\n+OK\r\n-ERR no\r\n:-9223372036854775808\r\n$4\r\na\r\nb\r\n$-1\r\n*0\r\n";
  for (const std::size_t chunk : {1U, 2U, 7U, 1000U}) {
    ChunkedRespStream stream(wire, chunk);
    std::string written;
    append_reply(written, stream.receive().value_or(hll::Reply{}));
    EXPECT_EQ(written, wire) << chunk;
    EXPECT_TRUE(stream.is_drained());
    EXPECT_FALSE(stream.receive());
  }
}

TEST(RespStream, WhatIsCutShortOrIsNotResp2IsNoReply) {
  for (const char* wire : {"+OK", "\r\n", ":1x\r\n", "%1\r\n", "$3\r\nab", "$1\r\nab\r\n",
                           "*2\r\n:1\r\n", "$999999999999\r\nx"}) {
    EXPECT_FALSE(ChunkedRespStream(wire, 1000).receive()) << wire;
  }
}

TEST(RespStream, ArraysNestOnlySevenDeep) {
  std::string wire = ":1\r\n";
  for (int depth = 1; depth <= 8; ++depth) {
    wire.insert(0, "*1\r\n");
    EXPECT_EQ(ChunkedRespStream(wire, 1000).receive().has_value(), depth <= 7) << depth;
  }
}

}  // namespace
}  // namespace hllcheck::harness
