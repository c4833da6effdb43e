// The level `commands`: the replies that clients get.
#include <fmt/format.h>

#include "conformance/spec/requirements/topics.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

void check_binary_elements(CheckContext& context) {
  for (const char* pair : {R"("" "\x00")", R"("a\x00b" "a\x00c")", R"("\xfe" "\xff")", R"(a A)",
                           R"(a "a ")", R"("a\r\n" "a\n")", "1 01", "1 1.0", "0 -0",
                           R"("\xc3\xa9" "\xe9")", R"("\xc3\xa9" "e\xcc\x81")"}) {
    context.judge(Aspect::replies, fmt::format("PFADD k {0}; PFCOUNT k; PFADD k {0}", pair));
  }
  context.judge(Aspect::replies, R"(PFADD k ""; PFCOUNT k; PFADD k "")");
}

void check_many_elements(CheckContext& context) {
  Step step{"PFADD", "k", "first"};
  step.insert(step.end(), 5000, "again");
  step.emplace_back("last");
  context.judge(Aspect::replies, Case{{step, Step{"PFCOUNT", "k"}}});
}

void check_arity(CheckContext& context) {
  for (const char* text : {"PFADD", "PFCOUNT", "PFMERGE"}) {
    context.judge(Aspect::replies, text);
  }
}

// Several strings are tried, because servers use special encodings for numbers and short strings.
Checker on_other_types(Aspect aspect, const char* uses) {
  return [aspect, uses](CheckContext& context) {
    for (const char* maker : {"SET k text", R"(SET k "")", "SET k 7", "SET k 9223372036854775807",
                              "SET k HYLL", R"(SET k "x"*12304)", "RPUSH k a", "SADD k a",
                              "SADD k 1", "HSET k a b", "ZADD k 1 a", "XADD k 1 a b"}) {
      context.judge(aspect, fmt::format("{}; {}; TYPE k", maker, uses));
    }
  };
}

void check_stays_open(CheckContext& context) {
  Client& client = context.start("client");
  if (context.target().facts().hangs_up_instead_of_errors) {
    throw Unsupported(
        "the server closes the connection on an invalid command instead of sending an error reply");
  }
  if (context.target().facts().hangs_up_after_errors) {
    Mismatch hang_up(Kind::protocol, "one reply", "closes the connection");
    hang_up.signature = {.kind = Kind::protocol, .command = "PFCOUNT", .field = "disconnect"};
    throw Mismatch(hang_up);
  }
  client.send({"PFCOUNT"});
  const std::optional<hll::Reply> error = client.next(context.fixture().timeout);
  if (!error) {
    throw Mismatch(Kind::protocol, "an error", "sends no reply");
  }
  if (!error->is_error()) {
    throw Untestable(
        "the server does not reply with an error to PFCOUNT without a key, so there is no error "
        "reply to test");
  }
  context.fixture().record("  " + show(*error));
  client.expect({"PFCOUNT", client.key("missing")}, 0);
}

void check_resp2(CheckContext& context) {
  Client& client = context.start("client");
  client.expect({"GET", client.key("missing")}, hll::Reply{});
}

}  // namespace

Requirements pfadd_requirements() {
  return {
      {"creates-key",
       "PFADD on a missing key creates the key and replies 1.",
       same_replies("PFADD k a; PFCOUNT k"),
       {Feature::changed}},
      {"repeats",
       "PFADD replies 0 if all the elements were added before, and 1 if a new element raises the "
       "count.",
       same_replies("PFADD k a b c; PFADD k a; PFADD k c b a; PFCOUNT k; PFADD k d a; "
                    "PFADD k a e; PFADD k f f; PFCOUNT k; PFADD k f"),
       {Feature::changed}},
      {"no-elements",
       "PFADD without elements creates an empty HyperLogLog and replies 1, or replies 0 if the key "
       "already exists.",
       same_replies("PFADD k; EXISTS k; PFADD k; PFCOUNT k; PFADD k a; PFADD k; PFCOUNT k"),
       {Feature::keyspace}},
      {"binary-elements",
       "PFADD treats elements as raw bytes, and does not trim, decode or normalise them.",
       check_binary_elements},
      {"long-elements",
       "PFADD hashes all of a 1 MiB element, so elements that differ only in the last byte are "
       "counted separately.",
       same_replies("PFADD k \"a\"*1048575+\"b\"; PFADD k \"a\"*1048575+\"c\"; "
                    "PFADD k \"b\"+\"a\"*1048575; PFADD k \"a\"*1048575+\"b\"; PFCOUNT k")},
      {"many-elements",
       "PFADD accepts more than 5,000 elements in one command, and adds both the first and the "
       "last.",
       check_many_elements},
      {"binary-keys",
       "Key names are binary-safe: PFADD and PFCOUNT treat names that differ in any byte as "
       "different keys.",
       same_replies("PFADD \"\" a; PFADD \"k\\x00a\" a b; PFADD \"k\\x00b\" a b c; "
                    "PFADD \"\\xff\\r\\n\" a b c d; PFADD K a; PFCOUNT \"\"; "
                    "PFCOUNT \"k\\x00a\"; PFCOUNT \"k\\x00b\"; PFCOUNT \"\\xff\\r\\n\"; "
                    "PFCOUNT k"),
       {Feature::keyspace}},
  };
}

Requirements pfcount_requirements() {
  return {
      {"missing-key",
       "PFCOUNT of a missing key replies 0 and does not create the key.",
       same_replies("PFCOUNT k; PFCOUNT k other; EXISTS k; EXISTS other"),
       {Feature::keyspace}},
      {"follows-adds", "PFCOUNT includes the elements that were added since the previous PFCOUNT.",
       same_replies("PFADD k a; PFCOUNT k; PFCOUNT k; PFADD k b; PFCOUNT k; PFADD k c a; "
                    "PFCOUNT k; PFADD k a; PFCOUNT k")},
      {"union",
       "PFCOUNT of several keys returns the count of their union, not the sum of their counts.",
       same_replies("PFADD a 1 2 3; PFADD b 3 4 5; PFADD c 5 6; PFCOUNT a b; PFCOUNT b a; "
                    "PFCOUNT a b c"),
       {Feature::union_count}},
      {"repeated-key",
       "PFCOUNT counts a key only once if the key is listed twice.",
       same_replies("PFADD a 1 2 3; PFCOUNT a a; PFADD b 4; PFCOUNT a b a"),
       {Feature::keyspace}},
      {"union-with-missing",
       "PFCOUNT of several keys treats a missing key as empty, in any position.",
       same_replies("PFADD a 1 2 3; PFADD b 4; PFCOUNT a m; PFCOUNT m a; PFCOUNT a m b"),
       {Feature::keyspace}},
      {"union-changes-nothing",
       "PFCOUNT of several keys does not change the count of any of the keys.",
       same_replies("PFADD a 1 2; PFADD b 3; PFCOUNT a b; PFCOUNT a; PFCOUNT b; PFADD b 4; "
                    "PFCOUNT a b; PFADD a 3"),
       {Feature::union_count}},
      {"many-keys",
       "PFCOUNT accepts 300 keys in one command.",
       same_replies("PFADD k1 a; PFADD k150 b; PFADD k300 c; PFCOUNT \"k\"+number(1..300)"),
       {Feature::keyspace}},
  };
}

Requirements pfmerge_requirements() {
  return {
      {"unites-sources",
       "PFMERGE creates a missing destination key with the union of the source keys, and replies "
       "OK.",
       same_replies("PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFCOUNT d; PFADD d 1 5; "
                    "PFADD d 6; PFCOUNT d")},
      {"keeps-destination",
       "PFMERGE adds to an existing destination key instead of overwriting it.",
       same_replies("PFADD d 1 2; PFADD a 3; PFCOUNT d; PFMERGE d a; PFCOUNT d; PFADD d 1")},
      {"twice",
       "Repeating PFMERGE with the same source keys does not change the count of the destination.",
       same_replies("PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE d a b; PFCOUNT d; "
                    "PFMERGE d b; PFCOUNT d a")},
      {"keeps-sources",
       "PFMERGE does not change its source keys, and the sources and the destination stay "
       "independent afterwards.",
       same_replies("PFADD a 1 2; PFADD b 3; PFMERGE d a b; PFCOUNT a; PFCOUNT b; PFMERGE e a; "
                    "PFADD e 4; PFCOUNT a; PFADD a 5 6; PFCOUNT e")},
      {"into-itself",
       "PFMERGE accepts the destination as one of the source keys, and accepts the same source key "
       "twice.",
       same_replies("PFADD a 1 2; PFADD b 3; PFMERGE a a; PFCOUNT a; PFMERGE a b a b; PFCOUNT a"),
       {Feature::keyspace}},
      {"missing-sources",
       "PFMERGE treats a missing source key as empty and does not create it.",
       same_replies("PFADD a 1 2; PFMERGE d m a m2; PFCOUNT d; PFMERGE d m; PFCOUNT d; EXISTS m"),
       {Feature::keyspace}},
      {"makes-empty-key",
       "PFMERGE creates the destination key even if all the source keys are missing.",
       same_replies("PFMERGE d m; EXISTS d; PFCOUNT d"),
       {Feature::keyspace}},
      {"no-sources",
       "PFMERGE without source keys creates a missing destination, and keeps the count of an "
       "existing one.",
       same_replies("PFMERGE d; EXISTS d; PFADD d 1 2; PFMERGE d; PFCOUNT d"),
       {Feature::keyspace}},
      {"many-sources",
       "PFMERGE accepts 300 source keys in one command.",
       same_replies("PFADD k1 a; PFADD k150 b; PFADD k300 c; PFMERGE d \"k\"+number(1..300); "
                    "PFCOUNT d"),
       {Feature::keyspace}},
  };
}

Requirements keys_requirements() {
  return {
      {"arity",
       "PFADD, PFCOUNT and PFMERGE reply with an error when they are called without a key.",
       check_arity},
      {"name-case", "The command names PFADD, PFCOUNT and PFMERGE are case-insensitive.",
       same_replies("pfadd k a; PfMerge d k; pfCOUNT d")},
      {"only-keys",
       "PF commands do not confuse keys with command names or elements, even when they have the "
       "same text.",
       same_replies("PFADD PFCOUNT 1; PFADD PFMERGE 2; PFADD a 3; PFADD k a; PFADD k k; "
                    "PFCOUNT k m; PFMERGE d k; PFCOUNT d")},
      {"delete",
       "After DEL, a new HyperLogLog with the same key name contains none of the old elements.",
       same_replies("PFADD k a b; PFCOUNT k; DEL k; PFCOUNT k; PFADD k a; PFCOUNT k; DEL k; "
                    "PFADD s c; PFMERGE k s; PFCOUNT k")},
      {"rename", "RENAME moves a HyperLogLog to the new key name with all its elements.",
       same_replies("PFADD k a b; PFADD r c; RENAME k r; PFCOUNT r; PFCOUNT k; PFADD r a; "
                    "PFCOUNT r k")},
      {"copy",
       "COPY creates an independent HyperLogLog with the same elements.",
       same_replies("PFADD k a b; COPY k c; PFCOUNT c; PFADD c a; PFADD c d; PFCOUNT k; "
                    "PFCOUNT c k"),
       {},
       "Redis 6.2 and later"},
      {"rename-keeps-expiry",
       "RENAME keeps a HyperLogLog's expiry, and discards the expiry of the key that is "
       "overwritten.",
       same_replies("PFADD k a; EXPIRE k 1000; RENAME k r; PFCOUNT r; PERSIST r; PFADD m b; "
                    "EXPIRE m 1000; RENAME r m; PERSIST m")},
      {"copy-keeps-expiry",
       "COPY of a HyperLogLog copies the expiry too, and the source key keeps its expiry.",
       same_replies("PFADD k a; EXPIRE k 1000; COPY k c; PFCOUNT c; PERSIST c; PERSIST k; "
                    "EXPIRE c 1000; COPY k c REPLACE; PERSIST c"),
       {},
       "Redis 6.2 and later"},
      {"add-keeps-expiry", "PFADD and PFCOUNT do not remove a key's expiry.",
       same_replies("PFADD k a; EXPIRE k 1000; PFADD k b; PFCOUNT k; PFADD k number(1..3000); "
                    "PERSIST k")},
      {"merge-keeps-expiry", "PFMERGE does not remove the expiry of the destination key.",
       same_replies("PFADD d a; PFADD s b; EXPIRE d 1000; PFMERGE d s; PERSIST d")},
      {"merge-takes-no-expiry",
       "PFMERGE does not copy the expiry of a source key to the destination key.",
       same_replies("PFADD s b; EXPIRE s 1000; PFMERGE d s; PERSIST d; PERSIST s")},
  };
}

Requirements types_requirements() {
  return {
      {"pfadd", "PFADD rejects a key that is not a HyperLogLog, and does not overwrite the key.",
       on_other_types(Aspect::replies, "PFADD k a; PFADD k")},
      {"pfcount", "PFCOUNT rejects a key that is not a HyperLogLog.",
       on_other_types(Aspect::replies, "PFCOUNT k")},
      {"union", "PFCOUNT of several keys rejects a key that is not a HyperLogLog, in any position.",
       on_other_types(Aspect::replies, "PFADD h a; PFCOUNT h k; PFCOUNT k h; PFCOUNT m h k")},
      {"merge-source",
       "PFMERGE rejects a source key that is not a HyperLogLog, in any position, and leaves the "
       "destination unchanged.",
       on_other_types(Aspect::replies,
                      "PFADD h a; PFADD d b; PFMERGE d h k; PFMERGE d k h; PFCOUNT d; PFMERGE "
                      "new h k; EXISTS new")},
      {"merge-destination",
       "PFMERGE rejects a destination key that is not a HyperLogLog, and does not overwrite the "
       "key.",
       on_other_types(Aspect::replies, "PFADD h a; PFMERGE k h; PFMERGE k")},
      {"error-code",
       "PFADD and PFCOUNT reply with a WRONGTYPE error for a key that is not a HyperLogLog.",
       judged(Aspect::error_codes,
              "RPUSH k a; PFADD k a; PFCOUNT k; SET s text; PFADD s a; PFCOUNT s")},
      {"is-a-string", "TYPE reports a HyperLogLog key as a string.",
       same_replies("PFADD k a; TYPE k")},
  };
}

Requirements protocol_requirements() {
  return {
      {"stays-open", "The server keeps the connection open after an error reply.",
       check_stays_open},
      {"resp2", "The server replies in RESP2 to a client that has not asked for RESP3.",
       check_resp2},
  };
}

}  // namespace hllcheck::conformance
