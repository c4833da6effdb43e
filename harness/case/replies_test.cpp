#include "harness/case/replies.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

TEST(ShownReplies, TheyAreShortAndSafeToPrint) {
  EXPECT_EQ(show({}), "(nil)");
  EXPECT_EQ(show(hll::Reply::integer(-1)), "(integer) -1");
  EXPECT_EQ(show(hll::Reply::status("\x1b[2J")), R"(\x1b[2J)");
  EXPECT_EQ(show(hll::Reply::bulk("a\n")), R"("a\n")");
  EXPECT_EQ(excerpt(std::string(2000, 'a') + "b", 2000),
            "2,001 bytes, from offset 1992: aaaaaaaab");
}

TEST(ShownReplies, AMissingCommandIsToldFromABusyServerAndFromABadValue) {
  const hll::Reply unknown = hll::Reply::error("ERR Unknown command 'PFDEBUG'");
  const hll::Reply loading = hll::Reply::error("LOADING Redis is loading the dataset");
  const hll::Reply corrupt = hll::Reply::error("INVALIDOBJ Corrupted HLL object detected");
  EXPECT_TRUE(disowns_command(unknown));
  EXPECT_FALSE(is_refusal_to_serve(unknown));
  EXPECT_TRUE(is_refusal_to_serve(loading));
  EXPECT_FALSE(disowns_command(loading));
  EXPECT_FALSE(disowns_command(corrupt) || is_refusal_to_serve(corrupt));
  EXPECT_FALSE(disowns_command(hll::Reply::bulk("unknown")));
}

}  // namespace
}  // namespace hllcheck::harness
