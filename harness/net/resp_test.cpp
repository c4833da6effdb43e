#include "harness/net/resp.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

TEST(Resp, RepliesMayArriveAByteAtATime) {
  using hll::Reply;
  ReplyReader reader;
  std::vector<Reply> replies;
  for (const char& byte : std::string_view("+OK\r\n*3\r\n:-5\r\n$2\r\n\r\n\r\n$-1\r\n-ERR x\r\n")) {
    reader.feed({&byte, 1});
    if (std::optional<Reply> reply = reader.next()) {
      replies.push_back(*reply);
    }
  }
  const Reply array = Reply::array({Reply::integer(-5), Reply::bulk("\r\n"), {}});
  EXPECT_EQ(replies, (std::vector{Reply::ok(), array, Reply::error("ERR x")}));
}

TEST(Resp, WhatIsNotBoundedResp2IsAnError) {
  for (const char* wire : {"?\r\n", "*1000000000\r\n", "#t\r\n",
                           "*1\r\n*1\r\n*1\r\n*1\r\n*1\r\n*1\r\n*1\r\n*1\r\n*1\r\n:1\r\n"}) {
    ReplyReader reader;
    reader.feed(wire);
    EXPECT_FALSE(reader.next()) << wire;
    EXPECT_NE(reader.error(), "") << wire;
  }
}

}  // namespace
}  // namespace hllcheck::harness
