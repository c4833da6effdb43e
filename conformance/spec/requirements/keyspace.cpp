#include <fmt/format.h>

#include "conformance/spec/requirements/situations.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"
#include "hll/hll.hpp"

namespace hllcheck::conformance {
namespace {

// Far enough apart that no slow run can turn one into the other.
constexpr std::int64_t kOwnSeconds = 100'000;
constexpr std::int64_t kSourceSeconds = 200'000;

void expect_seconds(Client& client, const std::string& key, std::int64_t seconds) {
  const std::int64_t left = client.need({"TTL", key}).number;
  const bool is_right = seconds < 0 ? left < 0 : left <= seconds + 1 && left >= seconds - 3600;
  client.fixture().verify(is_right, Kind::state,
                          seconds < 0 ? "no expiry" : "the same expiry as before the command",
                          left < 0 ? "no expiry" : "a different expiry");
}

void check_deadlines(CheckContext& context) {
  Client& client = context.start();
  const auto before = [&](const Situation& situation) {
    for (const std::string& source : situation.sources) {
      client.need({"EXPIRE", source, std::to_string(kSourceSeconds)});
    }
    client.need({"EXPIRE", situation.key(), std::to_string(kOwnSeconds)});
  };
  const auto after = [&](const Situation& situation) {
    expect_seconds(client, situation.key(), situation.key_exists ? kOwnSeconds : -1);
    for (const std::string& source : situation.sources) {
      if (client.ask_unrecorded({"EXISTS", source}).number == 1) {
        expect_seconds(client, source, kSourceSeconds);
      }
    }
  };
  try_situations(context, client, Uses::all, before, after);
}

// Reading the key after its expiry would delete it before the command under test runs. So the check
// waits for a second key to expire instead.
void check_expired_keys(CheckContext& context) {
  Client& client = context.start();
  const std::string old = client.key("expired");
  const std::string fresh = client.key("fresh");
  const std::string dest = client.key("dest");
  const std::string clock = client.key("clock");
  const auto expire_old = [&] {
    client.need({"PFADD", old, "a", "b", "c"});
    client.need({"PFCOUNT", old});
    client.need({"PEXPIRE", old, "1"});
    // The clock key expires later, because a key lives through its last millisecond. PEXPIRE itself
    // deletes a key whose last millisecond has begun.
    client.ask_all({{"SET", clock, ""}, {"PEXPIRE", clock, "3"}});
    context.fixture().wait_until("a key with an expiry of 3 ms did not expire on the server", [&] {
      return client.ask_unrecorded({"EXISTS", clock}).number == 0;
    });
  };
  client.need({"PFADD", fresh, "z"});

  expire_old();
  client.expect({"PFCOUNT", old}, 0);
  expire_old();
  client.expect({"PFCOUNT", fresh, old}, 1);
  expire_old();
  client.need({"PFMERGE", dest, fresh, old});
  client.expect({"PFCOUNT", dest}, 1);
  for (const hll::Command& write : {hll::Command{"PFADD", old, "a"}, {"PFMERGE", old, fresh}}) {
    expire_old();
    client.need(write);
    client.expect({"PFCOUNT", old}, 1);
    expect_seconds(client, old, -1);
  }
}

void check_databases(CheckContext& context) {
  Client& first = context.start("first", {.alone = true});
  Client& second = context.fixture().join(first, "second");
  if (!leave_first_database(context, {&second})) {
    throw Unsupported("hllcheck cannot use a second database on this server");
  }
  first.need({"PFADD", "a", "1", "2", "3", "4"});
  first.need({"PFADD", "b", "5", "6", "7", "8"});
  second.expect({"PFADD", "a", "1"}, 1);
  second.expect({"PFADD", "a", "2"}, 1);
  second.expect({"PFCOUNT", "a"}, 2);
  second.expect({"PFCOUNT", "a", "b"}, 2);
  for (const char* dest : {"d", "b"}) {
    second.need({"PFMERGE", dest, "a", "b"});
    second.expect({"PFCOUNT", dest}, 2);
  }
  first.expect({"PFCOUNT", "a"}, 4);
  first.expect({"PFCOUNT", "b"}, 4);
  first.expect({"EXISTS", "d"}, 0);
}

void check_transactions(CheckContext& context) {
  Client& client = context.start();
  const std::string key = client.key("k");
  const std::string dest = client.key("d");
  client.need({"MULTI"});
  std::vector<hll::Reply> expected;
  for (const auto& [command, reply] : std::vector<std::pair<hll::Command, hll::Reply>>{
           {{"PFADD", key, "a"}, hll::Reply::integer(1)},
           {{"PFCOUNT", key}, hll::Reply::integer(1)},
           {{"PFADD", key, "b"}, hll::Reply::integer(1)},
           {{"PFADD", key, "b"}, hll::Reply::integer(0)},
           {{"PFMERGE", dest, key}, hll::Reply::ok()},
           {{"PFCOUNT", key}, hll::Reply::integer(2)},
           {{"PFCOUNT", dest, key}, hll::Reply::integer(2)}}) {
    client.expect(command, hll::Reply::status("QUEUED"));
    expected.push_back(reply);
  }
  client.expect({"EXEC"}, hll::Reply::array(expected));
  expect_same_outcomes(context, client, [&](const hll::Command& command) {
    client.need({"MULTI"});
    client.need(command);
    const hll::Reply all = client.ask({"EXEC"});
    return all.elements.size() == 1 ? all.elements[0] : all;
  });
}

void check_out_of_memory(CheckContext& context) {
  Client& client = context.start("client", {.alone = true});
  client.need({"PFADD", "k", "a"});
  client.need({"CONFIG", "SET", "maxmemory-policy", "noeviction"});
  client.need({"CONFIG", "SET", "maxmemory", "1"});
  if (client.ask({"SET", "other", "x"}).error_code() != "OOM") {
    throw Unsupported(
        "the server does not reject writes with an OOM error when it is over maxmemory");
  }
  client.expect({"PFADD", "k", "b"}, hll::Reply::error("OOM"));
  client.expect({"PFMERGE", "d", "k"}, hll::Reply::error("OOM"));
  client.expect({"PFCOUNT", "k"}, 1);
  client.expect({"PFCOUNT", "k", "d"}, 1);
}

// A proxy or a cluster puts keys with different tags on different shards. It may refuse a command
// across them, but must not answer from one shard alone.
void check_shards(CheckContext& context) {
  Client& client = context.start();
  const std::string prefix =
      client.host().visit() != nullptr ? client.host().visit()->prefix() : "";
  std::vector<std::string> keys;
  for (std::size_t index = 0; index < 24; ++index) {
    const std::string name = to_hex(context.random().bytes(6));
    const std::string key = fmt::format("{}{}{{{}}}{}", prefix, name, name, name);
    if (client.ask_all({{"PFADD", key, hll::element_for({index, 1})}}).front() ==
        hll::Reply::integer(1)) {
      keys.push_back(key);  // a cluster node accepts only the keys of its own slots
    }
  }
  if (keys.size() < 2) {
    throw Untestable(
        "the server accepted fewer than two of the test keys, which have different hash tags");
  }
  // Other requirements check the counts. This one only checks that both keys are included.
  for (std::size_t at = 1; at < keys.size(); ++at) {
    const hll::Reply both = client.ask({"PFCOUNT", keys[at], keys[0]});
    context.fixture().verify(both.is_error() || both.number >= 2, Kind::estimate,
                             "(integer) 2, or an error", show(both));
    if (!client.ask({"PFMERGE", keys[at], keys[0]}).is_error()) {
      const hll::Reply merged = client.ask({"PFCOUNT", keys[at]});
      context.fixture().verify(merged.number >= 2, Kind::estimate, "(integer) 2", show(merged));
    }
  }
}

}  // namespace

Requirements keyspace_requirements() {
  return {
      {"deadlines", "PF commands do not change the expiry time of any of their keys.",
       check_deadlines},
      {"expired-keys",
       "PF commands treat an expired key as missing, so PFADD and PFMERGE create a new key without "
       "an expiry.",
       check_expired_keys},
      {"databases", "PF commands read and write only the selected database.", check_databases},
      {"shards",
       "With keys on different shards, PFCOUNT and PFMERGE either include all the keys or reply "
       "with an error.",
       check_shards},
      {"transactions",
       "PF commands inside MULTI and EXEC run in order, and have the same results as outside a "
       "transaction.",
       check_transactions},
      {"out-of-memory",
       "When the server is over maxmemory with noeviction, PFADD and PFMERGE fail with an OOM "
       "error and PFCOUNT still works.",
       check_out_of_memory},
  };
}

}  // namespace hllcheck::conformance
