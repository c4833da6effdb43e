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

// Servers hold numbers and short strings in forms of their own.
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
    throw Unsupported("it hangs up at what it cannot read, and sends no error");
  }
  if (context.target().facts().hangs_up_after_errors) {
    Mismatch hang_up(Kind::protocol, "one reply", "closes the connection");
    hang_up.signature = {.kind = Kind::protocol, .command = "PFCOUNT", .field = "disconnect"};
    throw Mismatch(hang_up);
  }
  client.send({"PFCOUNT"});
  const std::optional<hll::Reply> error = client.next(context.fixture().timeout);
  if (!error) {
    throw Mismatch(Kind::protocol, "an error", "gives no reply");
  }
  if (!error->is_error()) {
    throw Untestable("it sends no error for PFCOUNT without a key");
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
       "PFADD of a first element makes the key and replies 1.",
       same_replies("PFADD k a; PFCOUNT k"),
       {Feature::changed}},
      {"repeats",
       "PFADD replies 0 if all its elements are there already, and 1 if one raises the count.",
       same_replies("PFADD k a b c; PFADD k a; PFADD k c b a; PFCOUNT k; PFADD k d a; "
                    "PFADD k a e; PFADD k f f; PFCOUNT k; PFADD k f"),
       {Feature::changed}},
      {"no-elements",
       "PFADD without elements makes an empty key and replies 1, or 0 if the key exists.",
       same_replies("PFADD k; EXISTS k; PFADD k; PFCOUNT k; PFADD k a; PFADD k; PFCOUNT k"),
       {Feature::keyspace}},
      {"binary-elements",
       "An element is any bytes, none of which is dropped, decoded or normalised.",
       check_binary_elements},
      {"long-elements", "Every byte of an element of 1 MiB counts.",
       same_replies("PFADD k \"a\"*1048575+\"b\"; PFADD k \"a\"*1048575+\"c\"; "
                    "PFADD k \"b\"+\"a\"*1048575; PFADD k \"a\"*1048575+\"b\"; PFCOUNT k")},
      {"many-elements",
       "One PFADD takes thousands of elements, and adds the last as well as the first.",
       check_many_elements},
      {"binary-keys",
       "A key is any bytes, and each has a HyperLogLog of its own.",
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
       "PFCOUNT of a missing key replies 0, and does not make it.",
       same_replies("PFCOUNT k; PFCOUNT k other; EXISTS k; EXISTS other"),
       {Feature::keyspace}},
      {"follows-adds", "PFCOUNT sees every element that was added since it was last asked.",
       same_replies("PFADD k a; PFCOUNT k; PFCOUNT k; PFADD k b; PFCOUNT k; PFADD k c a; "
                    "PFCOUNT k; PFADD k a; PFCOUNT k")},
      {"union",
       "PFCOUNT of several keys counts their union, not their sum.",
       same_replies("PFADD a 1 2 3; PFADD b 3 4 5; PFADD c 5 6; PFCOUNT a b; PFCOUNT b a; "
                    "PFCOUNT a b c"),
       {Feature::union_count}},
      {"repeated-key",
       "A key that PFCOUNT names twice counts once.",
       same_replies("PFADD a 1 2 3; PFCOUNT a a; PFADD b 4; PFCOUNT a b a"),
       {Feature::keyspace}},
      {"union-with-missing",
       "In a union, a missing key is empty, wherever it stands.",
       same_replies("PFADD a 1 2 3; PFADD b 4; PFCOUNT a m; PFCOUNT m a; PFCOUNT a m b"),
       {Feature::keyspace}},
      {"union-changes-nothing",
       "Counting a union leaves the count of each key as it was.",
       same_replies("PFADD a 1 2; PFADD b 3; PFCOUNT a b; PFCOUNT a; PFCOUNT b; PFADD b 4; "
                    "PFCOUNT a b; PFADD a 3"),
       {Feature::union_count}},
      {"many-keys",
       "PFCOUNT takes hundreds of keys.",
       same_replies("PFADD k1 a; PFADD k150 b; PFADD k300 c; PFCOUNT \"k\"+number(1..300)"),
       {Feature::keyspace}},
  };
}

Requirements pfmerge_requirements() {
  return {
      {"unites-sources",
       "PFMERGE makes a missing destination the union of the sources, and replies OK.",
       same_replies("PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFCOUNT d; PFADD d 1 5; "
                    "PFADD d 6; PFCOUNT d")},
      {"keeps-destination",
       "PFMERGE adds to what the destination holds, and does not overwrite it.",
       same_replies("PFADD d 1 2; PFADD a 3; PFCOUNT d; PFMERGE d a; PFCOUNT d; PFADD d 1")},
      {"twice", "Merging the same sources again changes nothing.",
       same_replies("PFADD a 1 2 3; PFADD b 3 4 5; PFMERGE d a b; PFMERGE d a b; PFCOUNT d; "
                    "PFMERGE d b; PFCOUNT d a")},
      {"keeps-sources", "PFMERGE leaves its sources as they were, and shares nothing with them.",
       same_replies("PFADD a 1 2; PFADD b 3; PFMERGE d a b; PFCOUNT a; PFCOUNT b; PFMERGE e a; "
                    "PFADD e 4; PFCOUNT a; PFADD a 5 6; PFCOUNT e")},
      {"into-itself",
       "The destination may be among the sources, and a source may be named twice.",
       same_replies("PFADD a 1 2; PFADD b 3; PFMERGE a a; PFCOUNT a; PFMERGE a b a b; PFCOUNT a"),
       {Feature::keyspace}},
      {"missing-sources",
       "A missing source is empty, and is not made.",
       same_replies("PFADD a 1 2; PFMERGE d m a m2; PFCOUNT d; PFMERGE d m; PFCOUNT d; EXISTS m"),
       {Feature::keyspace}},
      {"makes-empty-key",
       "PFMERGE makes its destination even if every source is missing.",
       same_replies("PFMERGE d m; EXISTS d; PFCOUNT d"),
       {Feature::keyspace}},
      {"no-sources",
       "PFMERGE takes a destination alone, which it makes or keeps.",
       same_replies("PFMERGE d; EXISTS d; PFADD d 1 2; PFMERGE d; PFCOUNT d"),
       {Feature::keyspace}},
      {"many-sources",
       "PFMERGE takes hundreds of sources.",
       same_replies("PFADD k1 a; PFADD k150 b; PFADD k300 c; PFMERGE d \"k\"+number(1..300); "
                    "PFCOUNT d"),
       {Feature::keyspace}},
  };
}

Requirements keys_requirements() {
  return {
      {"arity", "A PF command without a key gets an error, and does nothing.", check_arity},
      {"name-case", "The names of commands are read without regard to case.",
       same_replies("pfadd k a; PfMerge d k; pfCOUNT d")},
      {"only-keys", "No other word of a command is taken for a key, and no key for an element.",
       same_replies("PFADD PFCOUNT 1; PFADD PFMERGE 2; PFADD a 3; PFADD k a; PFADD k k; "
                    "PFCOUNT k m; PFMERGE d k; PFCOUNT d")},
      {"delete", "A deleted HyperLogLog leaves nothing behind for the next of that name.",
       same_replies("PFADD k a b; PFCOUNT k; DEL k; PFCOUNT k; PFADD k a; PFCOUNT k; DEL k; "
                    "PFADD s c; PFMERGE k s; PFCOUNT k")},
      {"rename", "RENAME carries a HyperLogLog whole.",
       same_replies("PFADD k a b; PFADD r c; RENAME k r; PFCOUNT r; PFCOUNT k; PFADD r a; "
                    "PFCOUNT r k")},
      {"copy",
       "COPY makes a HyperLogLog of its own with the same elements.",
       same_replies("PFADD k a b; COPY k c; PFCOUNT c; PFADD c a; PFADD c d; PFCOUNT k; "
                    "PFCOUNT c k"),
       {},
       "from 6.2"},
      {"rename-keeps-expiry",
       "RENAME carries a HyperLogLog's expiry, and drops that of the key it replaces.",
       same_replies("PFADD k a; EXPIRE k 1000; RENAME k r; PFCOUNT r; PERSIST r; PFADD m b; "
                    "EXPIRE m 1000; RENAME r m; PERSIST m")},
      {"copy-keeps-expiry",
       "COPY gives the copy the expiry of its source, which keeps its own.",
       same_replies("PFADD k a; EXPIRE k 1000; COPY k c; PFCOUNT c; PERSIST c; PERSIST k; "
                    "EXPIRE c 1000; COPY k c REPLACE; PERSIST c"),
       {},
       "from 6.2"},
      {"add-keeps-expiry", "PFADD and PFCOUNT keep a key's expiry.",
       same_replies("PFADD k a; EXPIRE k 1000; PFADD k b; PFCOUNT k; PFADD k number(1..3000); "
                    "PERSIST k")},
      {"merge-keeps-expiry", "PFMERGE keeps its destination's expiry.",
       same_replies("PFADD d a; PFADD s b; EXPIRE d 1000; PFMERGE d s; PERSIST d")},
      {"merge-takes-no-expiry", "PFMERGE takes no expiry from a source.",
       same_replies("PFADD s b; EXPIRE s 1000; PFMERGE d s; PERSIST d; PERSIST s")},
  };
}

Requirements types_requirements() {
  return {
      {"pfadd", "PFADD refuses a key that is no HyperLogLog, and leaves it alone.",
       on_other_types(Aspect::replies, "PFADD k a; PFADD k")},
      {"pfcount", "PFCOUNT refuses a key that is no HyperLogLog.",
       on_other_types(Aspect::replies, "PFCOUNT k")},
      {"union", "PFCOUNT refuses such a key at any place in a union.",
       on_other_types(Aspect::replies, "PFADD h a; PFCOUNT h k; PFCOUNT k h; PFCOUNT m h k")},
      {"merge-source", "PFMERGE refuses such a source at any place, and then changes nothing.",
       on_other_types(Aspect::replies,
                      "PFADD h a; PFADD d b; PFMERGE d h k; PFMERGE d k h; PFCOUNT d; PFMERGE "
                      "new h k; EXISTS new")},
      {"merge-destination", "PFMERGE refuses such a destination, and leaves it alone.",
       on_other_types(Aspect::replies, "PFADD h a; PFMERGE k h; PFMERGE k")},
      {"error-code", "The error for such a key starts with WRONGTYPE.",
       judged(Aspect::error_codes,
              "RPUSH k a; PFADD k a; PFCOUNT k; SET s text; PFADD s a; PFCOUNT s")},
      {"is-a-string", "TYPE calls a HyperLogLog a string.", same_replies("PFADD k a; TYPE k")},
  };
}

Requirements protocol_requirements() {
  return {
      {"stays-open", "An error reply leaves the connection open.", check_stays_open},
      {"resp2", "A client that did not ask for RESP3 gets RESP2.", check_resp2},
  };
}

}  // namespace hllcheck::conformance
