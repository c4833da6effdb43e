#include "harness/bed/safety.hpp"

#include <gtest/gtest.h>

#include "conformance/spec/check/context.hpp"

namespace hllcheck {
namespace {

TEST(Safety, OnlyValidDataAndPlainCommandsPass) {
  const auto passes = [](const char* text, std::uint64_t limit = hll::kDefaultSparseLimit) {
    return !breach_of_safety(make_plan(case_of(text)), limit);
  };
  EXPECT_TRUE(passes("SET k H'7fff'; PFADD k a; PFMERGE d k; PFCOUNT d k; DEL k"));
  EXPECT_FALSE(passes("SET k H'7fff'", 20));
  for (const char* text : {"SET k H'7fff80'", "SET k text", "RPUSH k a", "PFADD k a; APPEND k x",
                           "PFADD k a; PERSIST k", "FLUSHALL", "PFDEBUG GETREG k", "PFSELFTEST",
                           "CONFIG SET hll-sparse-max-bytes 1", "PFADD k a; COPY k c DB 1",
                           "PFADD k element(0..16383,51); PFCOUNT k"}) {
    EXPECT_FALSE(passes(text)) << text;
  }
}

}  // namespace

}  // namespace hllcheck
