#include "conformance/spec/requirements/situations.hpp"
#include "conformance/spec/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck::conformance {
namespace {

void watch(Client& watcher, const std::vector<std::string>& keys) {
  watcher.ask_all({{"UNWATCH"}});
  for (const std::string& key : keys) {
    watcher.need({"WATCH", key});
  }
}

void expect_abort(Client& watcher, bool aborts, const std::string& watched) {
  const std::vector<hll::Reply> replies = watcher.ask_all({{"MULTI"}, {"PING"}, {"EXEC"}});
  if (replies[0].is_error()) {
    throw Unsupported("the server replies to MULTI with " + show(replies[0]));
  }
  const auto outcome = [&](bool is_aborted) {
    return "WATCH on " + watched + (is_aborted ? " aborts EXEC" : " does not abort EXEC");
  };
  watcher.fixture().verify((replies[2].type == hll::Reply::Type::nil) == aborts, Kind::state,
                           outcome(aborts), outcome(!aborts));
}

Checker watched(Uses uses) {
  return [uses](CheckContext& context) {
    Client& client = context.start();
    Client& watcher = context.fixture().join(client, "watcher");
    Client& bystander = context.fixture().join(client, "bystander");
    leave_first_database(context, {&client, &watcher, &bystander});
    const auto before = [&](const Situation& situation) {
      watch(bystander, situation.sources);
      watch(watcher, {situation.key()});
    };
    const auto after = [&](const Situation& situation) {
      expect_abort(watcher, situation.writes, "the command's first key");
      expect_abort(bystander, false, "the command's other keys");
    };
    try_situations(context, client, uses, before, after);
  };
}

void check_pause(CheckContext& context) {
  Client& admin = context.start("admin");
  Client& other = context.fixture().join(admin, "other");
  const std::string key = admin.key("k");
  other.need({"PFADD", key, "a"});
  admin.undo_with({"CLIENT", "UNPAUSE"});
  admin.need({"CLIENT", "PAUSE", "60000", "WRITE"});
  other.send({"PFCOUNT", key});
  if (const std::optional<hll::Reply> early = other.next(Duration(200))) {
    throw Mismatch(Kind::state, "no reply during the pause", show(*early));
  }
  admin.need({"CLIENT", "UNPAUSE"});
  const std::optional<hll::Reply> late = other.next(context.fixture().timeout);
  context.fixture().verify(late == hll::Reply::integer(1), late ? Kind::reply : Kind::state,
                           "(integer) 1 after the pause", late ? show(*late) : "no reply");
}

// A marker is published last, so that the end of the events is known without waiting.
std::string events_so_far(CheckContext& context, Client& client, Client& listener) {
  client.need({"PUBLISH", "__keyspace@end__:" + client.host().key_prefix(), "end"});
  std::vector<std::string> events;
  while (events.size() < 100) {
    const std::optional<hll::Reply> message = listener.next(context.fixture().timeout);
    if (!message || message->elements.size() != 4) {
      throw Mismatch(Kind::state, "a Pub/Sub message",
                     message ? show(*message) : "no Pub/Sub message");
    }
    if (message->elements[3].text == "end") {
      break;
    }
    events.push_back(message->elements[3].text + " on " + message->elements[2].text);
  }
  return events.empty() ? "no event" : joined(events, ", ");
}

void check_events(CheckContext& context) {
  Client& client = context.start();
  Client& listener = context.fixture().join(client, "listener");
  const hll::Reply setting = client.need({"CONFIG", "GET", "notify-keyspace-events"});
  client.undo_with({"CONFIG", "SET", "notify-keyspace-events",
                    setting.elements.empty() ? "" : setting.elements.back().text});
  const std::string channel = leave_first_database(context, {&client}) ? "@1__:" : "@";
  listener.need({"PSUBSCRIBE", "__keyspace@*__:" + client.host().key_prefix() + "*"});
  const auto before = [&](const Situation&) { events_so_far(context, client, listener); };
  const auto after = [&](const Situation& situation) {
    const std::string events = events_so_far(context, client, listener);
    const bool is_due = situation.writes && !situation.is_count();
    const bool is_right = is_due ? events.starts_with("pfadd on __keyspace" + channel) &&
                                       events.ends_with("__:" + situation.key()) &&
                                       events.find(", ") == std::string::npos
                                 : events == "no event";
    context.fixture().verify(
        is_right, Kind::state,
        is_due ? "one pfadd event for the command's first key, in the selected database"
               : "no event",
        printable(abridged(events, 120)));
  };
  // K$ detects an event of the wrong class, and KA detects an extra event.
  for (const char* classes : {"K$", "KA"}) {
    client.need({"CONFIG", "SET", "notify-keyspace-events", classes});
    try_situations(context, client, Uses::all, before, after);
  }
}

void check_scripts(CheckContext& context) {
  Client& client = context.start();
  client.need({"EVAL", "return 1", "0"});
  // A script is also the one way for a client of RESP2 to see the replies of RESP3.
  for (const std::string preamble : {"", "redis.setresp(3) "}) {
    if (client.ask({"EVAL", preamble + "return 1", "0"}).is_error()) {
      continue;
    }
    expect_same_outcomes(context, client, [&](const hll::Command& command) {
      const std::span<const std::string> keys = keys_of(command).value();
      hll::Command call{"EVAL", preamble + "return redis.call((unpack or table.unpack)(ARGV))",
                        std::to_string(keys.size())};
      extend(call, keys);
      extend(call, command);
      return client.ask(call);
    });
  }
}

void check_read_only_scripts(CheckContext& context) {
  Client& client = context.start();
  const std::string key = client.key("k");
  client.need({"PFADD", key, "a"});
  client.need({"EVAL_RO", "return 1", "0"});
  std::vector<hll::Command> calls{{"EVAL_RO", "return redis.call('PFCOUNT',KEYS[1])", "1", key}};
  const std::string library =
      "#!lua "
      "name=hllcheck\nredis.register_function{function_name='hllcheck_count',flags={'no-writes'},"
      "callback=function(k) return redis.call('PFCOUNT',k[1]) end}";
  if (!client.ask({"FUNCTION", "LOAD", library}).is_error()) {
    client.undo_with({"FUNCTION", "DELETE", "hllcheck"});
    calls.push_back({"FCALL_RO", "hllcheck_count", "1", key});
    calls.push_back(
        {"EVAL", "#!lua flags=no-writes\nreturn redis.call('PFCOUNT',KEYS[1])", "1", key});
  }
  for (const hll::Command& call : calls) {
    context.profile().read_only_scripts_count ? client.expect(call, 1)
                                              : client.expect_refusal(call);
  }
}

}  // namespace

Requirements clients_requirements() {
  return {
      {"watch-writes",
       "PFMERGE, and a PFADD that replies 1, abort the transaction of a client that watches the "
       "key. A PFADD that replies 0 does not.",
       watched(Uses::writes)},
      {"watch-count",
       "PFCOUNT of one key is a write when the cached count is stale, so it aborts the transaction "
       "of a client that watches the key.",
       watched(Uses::counts),
       {Feature::dump}},
      {"pause",
       "During CLIENT PAUSE WRITE, PFCOUNT of a key with a stale cached count waits until the "
       "pause ends.",
       check_pause,
       {Feature::dump},
       "Redis 6.2 and later"},
      {"events",
       "PFMERGE, and a PFADD that replies 1, send one pfadd keyspace event. PFCOUNT, and a PFADD "
       "that replies 0, send no event.",
       check_events},
      {"scripts",
       "PFADD, PFCOUNT and PFMERGE have the same results in a Lua script as when a client sends "
       "them directly.",
       check_scripts},
      {"read-only-scripts",
       "The server rejects PFCOUNT in read-only scripts (EVAL_RO, FCALL_RO, and scripts with the "
       "no-writes flag).",
       check_read_only_scripts,
       {Feature::dump},
       "Redis 7.0.1 and later; 7.0.0 allows the call"},
  };
}

}  // namespace hllcheck::conformance
