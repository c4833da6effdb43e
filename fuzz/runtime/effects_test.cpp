#include <gtest/gtest.h>

#include "fuzz/runtime/linked_code.hpp"

namespace hllcheck::fuzz::linked_code {
namespace {

// What the fake server below does for each PF command.
struct CommandEffects {
  bool propagates = true;
  bool signals = true;
  hll::Reply reply = hll::Reply::integer(1);
  /// The last byte of the key's cached count.
  std::string cache_byte = "\x80";
} fake_effects;

bool has_wrong_effects(const Step& step, CommandEffects effects) {
  fake_effects = std::move(effects);
  return command_with_wrong_effects(make_plan({{step}})).has_value();
}

TEST(Effects, AWriteMustPropagateAndSignal) {
  const Step add{"PFADD", "a", "x"};
  EXPECT_FALSE(has_wrong_effects(add, {}));
  EXPECT_TRUE(has_wrong_effects(add, {.propagates = false}));
  EXPECT_TRUE(has_wrong_effects(add, {.signals = false}));
}

TEST(Effects, AWriteThatChangesNothingMustNotSignal) {
  const Step add{"PFADD", "a", "x"};
  EXPECT_TRUE(has_wrong_effects(add, {.reply = hll::Reply::integer(0)}));
  EXPECT_FALSE(has_wrong_effects(add, {false, false, hll::Reply::integer(0)}));
}

TEST(Effects, ACountIsAWriteOnlyIfItsOneKeyHasAStaleCache) {
  EXPECT_TRUE(has_wrong_effects({"PFCOUNT", "a"}, {false, false}));
  EXPECT_FALSE(has_wrong_effects({"PFCOUNT", "a"}, {.signals = false, .cache_byte = "\x01"}));
  EXPECT_FALSE(has_wrong_effects({"PFCOUNT", "a", "b"}, {false, false}));
}

}  // namespace

// Stands in for the server that a fuzzer links.
std::optional<Transcript> run(const Plan& plan) {
  Transcript transcript;
  int changes = 0;
  for (const Exchange& exchange : plan.exchanges) {
    hll::Reply& reply = transcript.replies.emplace_back(hll::Reply::ok());
    if (is_pf_command(exchange.command)) {
      changes += fake_effects.propagates ? 1 : 0;
      reply = fake_effects.reply;
    } else if (exchange.command[0] == "GETRANGE") {
      reply = hll::Reply::bulk(fake_effects.cache_byte);
    } else if (exchange.command[0] == "INFO") {
      reply = hll::Reply::bulk("rdb_changes_since_last_save:" + std::to_string(changes) + "\r\n");
    } else if (exchange.command[0] == "EXEC" && fake_effects.signals) {
      reply.type = hll::Reply::Type::nil;
    }
  }
  return transcript;
}

}  // namespace hllcheck::fuzz::linked_code
