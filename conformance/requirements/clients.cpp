#include "conformance/requirements/topics.hpp"
#include "harness/base/text.hpp"
#include "harness/judge/contrast.hpp"

namespace hllcheck {
namespace {

void expect_watch(Client& watcher, Client& other, const hll::Command& command, bool aborts) {
  watcher.need({"WATCH", command[1]});
  other.need(command);
  watcher.need({"MULTI"});
  if (const bool aborted = watcher.ask({"EXEC"}).type == hll::Reply::Type::nil; aborted != aborts) {
    throw Mismatch(Kind::state, aborts ? "EXEC is aborted" : "EXEC runs",
                   aborted ? "EXEC is aborted" : "EXEC runs");
  }
}

void check_watched_writes(Exam& exam) {
  Client& watcher = exam.start("watcher");
  Client& other = exam.stage().join(watcher, "other");
  const std::string key = other.key("k");
  expect_watch(watcher, other, {"PFADD", key, "a"}, true);
  expect_watch(watcher, other, {"PFADD", key, "b"}, true);
  expect_watch(watcher, other, {"PFADD", key, "a"}, false);
  expect_watch(watcher, other, {"PFMERGE", key, other.key("missing")}, true);
}

void check_watched_count(Exam& exam) {
  Client& watcher = exam.start("watcher");
  Client& other = exam.stage().join(watcher, "other");
  const std::string key = other.key("k");
  other.need({"PFADD", key, "a"});
  expect_watch(watcher, other, {"PFCOUNT", key, key}, false);
  expect_watch(watcher, other, {"PFCOUNT", key}, true);
  expect_watch(watcher, other, {"PFCOUNT", key}, false);
}

void check_pause(Exam& exam) {
  Client& admin = exam.start("admin");
  Client& other = exam.stage().join(admin, "other");
  const std::string key = admin.key("k");
  other.need({"PFADD", key, "a"});
  admin.undo_with({"CLIENT", "UNPAUSE"});
  admin.need({"CLIENT", "PAUSE", "60000", "WRITE"});
  other.send({"PFCOUNT", key});
  if (const std::optional<hll::Reply> early = other.next(Duration(200))) {
    throw Mismatch(Kind::state, "no reply during the pause", show(*early));
  }
  admin.need({"CLIENT", "UNPAUSE"});
  if (const std::optional<hll::Reply> late = other.next(exam.stage().timeout());
      late != hll::Reply::integer(1)) {
    throw Mismatch(Kind::reply, "(integer) 1 after the pause", late ? show(*late) : "no reply");
  }
}

// A message of our own after each command shows where its events end, without waiting.
void check_events(Exam& exam) {
  Client& client = exam.start();
  Client& listener = exam.stage().join(client, "listener");
  const hll::Reply setting = client.need({"CONFIG", "GET", "notify-keyspace-events"});
  client.undo_with({"CONFIG", "SET", "notify-keyspace-events",
                    setting.elements.empty() ? "" : setting.elements.back().text});
  client.need({"CONFIG", "SET", "notify-keyspace-events", "K$g"});
  const std::string key = client.key("k");
  listener.need({"PSUBSCRIBE", "__keyspace@*__:" + key});
  const auto expect_events = [&](const hll::Command& command, const std::string& expected) {
    client.need(command);
    client.need({"PUBLISH", "__keyspace@end__:" + key, "end"});
    std::string events;
    for (int count = 0; count < 10; ++count) {
      const std::optional<hll::Reply> message = listener.next(exam.stage().timeout());
      if (!message || message->elements.empty() || message->elements.back().text == "end") {
        break;
      }
      events += message->elements.back().text;
    }
    if (events != expected) {
      throw Mismatch(Kind::state, "the events " + quote(expected),
                     "the events " + quote(abridged(events, 60)));
    }
  };
  expect_events({"PFADD", key, "a"}, "pfadd");
  expect_events({"PFADD", key, "b"}, "pfadd");
  expect_events({"PFADD", key, "a"}, "");
  expect_events({"PFCOUNT", key}, "");
  expect_events({"PFMERGE", key, client.key("missing")}, "pfadd");
}

void check_scripts(Exam& exam) {
  Client& client = exam.start();
  client.need({"EVAL", "return 1", "0"});
  const std::string script =
      "redis.call('PFADD',KEYS[1],'a','b') redis.call('PFMERGE',KEYS[2],KEYS[1]) return "
      "redis.call('PFCOUNT',KEYS[2])";
  client.expect({"EVAL", script, "2", client.key("k"), client.key("d")}, 2);
}

void check_read_only_scripts(Exam& exam) {
  Client& client = exam.start();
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
    exam.profile().read_only_scripts_count ? client.expect(call, 1) : client.expect_refusal(call);
  }
}

}  // namespace

Topic clients_topic() {
  return {
      "clients",
      Level::server,
      "Other clients",
      {
          {"watch-writes",
           "PFADD that replies 1, and PFMERGE, abort another client's WATCH; PFADD that replies 0 "
           "does not.",
           check_watched_writes},
          {"watch-count",
           "PFCOUNT of one key with a stale cache is a write: it aborts another client's WATCH.",
           check_watched_count,
           {Feature::dump}},
          {"pause",
           "That PFCOUNT waits under CLIENT PAUSE WRITE.",
           check_pause,
           {Feature::dump},
           "from 6.2"},
          {"events",
           "PFADD that replies 1, and PFMERGE, send the event pfadd; nothing else sends one.",
           check_events},
          {"scripts", "Scripts may call PFADD, PFCOUNT and PFMERGE.", check_scripts},
          {"read-only-scripts",
           "Read-only scripts (EVAL_RO, FCALL_RO, no-writes) may not call PFCOUNT.",
           check_read_only_scripts,
           {Feature::dump},
           "from 7.0.1; they may in 7.0.0"},
      }};
}

}  // namespace hllcheck
