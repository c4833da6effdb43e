#include "harness/fixture/safety.hpp"

#include <gtest/gtest.h>

#include "conformance/spec/check/context.hpp"

namespace hllcheck::conformance {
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

TEST(Safety, AServerThatHidesItsLimitGetsOnlySmallCases) {
  const auto passes = [](const std::string& text) {
    return !breach_of_safety(make_plan(case_of(text)), hll::kDefaultSparseLimit,
                             {.hides_memory_limit = true});
  };
  std::string many_keys = "PFADD k a";
  for (int key = 0; key < 40; ++key) {
    many_keys += "; PFMERGE d" + std::to_string(key) + " k";
  }
  EXPECT_TRUE(passes("PFADD k number(1..1000); PFMERGE d k; PFCOUNT d"));
  EXPECT_FALSE(passes("PFADD k number(1..10000)"));
  EXPECT_FALSE(passes(many_keys));
}

std::string names_sent(Visit& visit, const hll::Command& command, const void* sender = nullptr) {
  std::string names;
  for (const hll::Command& one : visit.admit(command, hll::kDefaultSparseLimit, sender).commands) {
    names += (names.empty() ? "" : " ") + one[0];
  }
  return names;
}

TEST(Safety, AWriteThatMayMakeAKeyIsNeverApartFromItsExpiry) {
  const auto budget = std::make_shared<MemoryBudget>("server", [] { return ""; });
  Visit visit("p:", budget);
  EXPECT_EQ(names_sent(visit, {"PFADD", "p:k", "a"}), "MULTI PFADD EXPIRE EXEC");
  EXPECT_EQ(names_sent(visit, {"PFADD", "p:k", "b"}), "PFADD EXPIRE");
  EXPECT_EQ(names_sent(visit, {"PFADD", "p:k", "c"}, &visit), "MULTI PFADD EXPIRE EXEC");
  for (const hll::Command& removal : {hll::Command{"del", "p:k"}, {"RENAME", "p:k", "p:d"}}) {
    names_sent(visit, removal);
    EXPECT_EQ(names_sent(visit, {"PFMERGE", "p:k", "p:d"}), "MULTI PFMERGE EXPIRE EXEC");
  }
  Visit behind_a_proxy("p:", budget, {.lacks_transactions = true});
  EXPECT_EQ(names_sent(behind_a_proxy, {"PFADD", "p:k", "a"}), "SET PFADD EXPIRE");
  EXPECT_THROW(names_sent(behind_a_proxy, {"PFADD", "p:d"}), Untestable);
}

TEST(Safety, ACommandInOurTransactionGetsTheReplyThatItWouldGetAlone) {
  using hll::Reply;
  const Reply queued = Reply::status("QUEUED");
  const auto reply_to = [&](const Reply& at_once, const Reply& at_exec) {
    std::vector replies{Reply::ok(), at_once, queued, at_exec};
    return reply_from_transaction(replies);
  };
  const auto results = [](const Reply& first) {
    return Reply{.type = Reply::Type::array, .elements = {first, Reply::integer(1)}};
  };
  EXPECT_EQ(reply_to(queued, results(Reply::integer(0))), Reply::integer(0));
  EXPECT_EQ(reply_to(queued, results(Reply::bulk("OK"))), Reply::ok());
  EXPECT_EQ(reply_to(Reply::error("OOM"), Reply::error("EXECABORT")), Reply::error("OOM"));
}

TEST(Safety, OneEvictionStopsAllWritesWhetherOrNotTheLimitIsKnown) {
  for (const char* limit : {"", "maxmemory:0\r\n", "maxmemory:900000000\r\n"}) {
    std::string evicted = "7";
    MemoryBudget budget(
        "server", [&] { return std::string(limit) + "used_memory:1\r\nevicted_keys:" + evicted; });
    budget.measure_and_take(1);
    evicted = "8";
    EXPECT_THROW(budget.measure_and_take(1), CheckError) << limit;
    evicted = "0";
    EXPECT_FALSE(budget.take(1)) << limit;
    EXPECT_THROW(budget.measure_and_take(1), CheckError) << limit;
  }
}

}  // namespace

}  // namespace hllcheck::conformance
