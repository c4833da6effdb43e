#include "harness/target/arrange_clients.hpp"

#include "harness/base/text.hpp"
#include "harness/case/indirect.hpp"
#include "harness/target/detect_facts.hpp"
#include "harness/target/relay.hpp"

namespace hllcheck {
namespace {

// For a reply that may never come. A busy machine must not make a server seem to lack something.
constexpr Duration kProbePatience{3000};
constexpr const char* kAbsentKey = "hllcheck:never";
constexpr int kCrowdOfClients = 130;

std::optional<hll::Reply> next_reply(Connection& from, std::string_view after_sending) {
  std::vector<hll::Reply> replies;
  return from.exchange(after_sending, {1, {}, kProbePatience}, replies) == Connection::Outcome::done
             ? std::optional(std::move(replies.front()))
             : std::nullopt;
}

// In the database of the case.
Connection& new_bystander(Arrangement& it) {
  Connection& client = it.new_client(*it.server);
  it.select_database(client);
  return client;
}

// A client that takes invalidations, and its id.
std::pair<Connection*, std::string> new_listener(Arrangement& it) {
  Connection& listener = new_bystander(it);
  const std::int64_t id = needed(listener, {"CLIENT", "ID"}).number;
  needed(listener, {"SUBSCRIBE", "__redis__:invalidate"});
  return {&listener, std::to_string(id)};
}

// A proxy may take SUBSCRIBE, and pass on nothing but replies.
void listen_for_marks(const Arrangement& it, Connection& listener) {
  needed(listener, {"SUBSCRIBE", kMarkChannel});
  needed(it.admin(), {"PUBLISH", kMarkChannel, ""});
  for (Connection* each : {it.invalidations, it.events}) {
    if (each != nullptr && !next_reply(*each, "")) {
      throw Unsupported("it passes no message on to a subscriber");
    }
  }
}

// A new client that has sent commands which get no reply. A proxy may wait for one for ever.
std::unique_ptr<Connection> after_unanswered(const Arrangement& it,
                                             std::initializer_list<hll::Command> commands) {
  std::unique_ptr<Connection> probe = it.connect(*it.server);
  const hll::Command last{"CLIENT", "REPLY", "ON"};
  needed(*probe, last);
  std::string wire;
  for (const hll::Command& command : commands) {
    append_command(wire, command);
  }
  append_command(wire, last);
  if (next_reply(*probe, wire) != hll::Reply::ok()) {
    throw Unsupported("it does not take " + joined(*commands.begin(), " "));
  }
  return probe;
}

// Our reader knows only RESP2, so HELLO's reply is skipped, and RESP3's null shows that it worked.
void try_resp3(const Arrangement& it) {
  if (after_unanswered(it, {{"CLIENT", "REPLY", "SKIP"}, {"HELLO", "3"}})
          ->ask({"GET", kAbsentKey}, kQuestionPatience)) {
    throw Unsupported("it does not take HELLO 3");
  }
}

void try_inline(const Arrangement& it) {
  const std::string bytes("a\0 \"\xff", 5);
  if (next_reply(*it.connect(*it.server), inline_form({"ECHO", bytes}).value()) !=
      hll::Reply::bulk(bytes)) {
    throw Unsupported("it does not take inline commands with quotes");
  }
}

// Some servers accept SELECT, and have one database all the same.
void leave_database_0(const Arrangement& it, Connection& client, const std::string& key) {
  needed(it.admin(), {"SET", key, "x"});
  it.select_database(client);
  if (needed(client, {"EXISTS", key}).number != 0) {
    throw Unsupported("it has only one database");
  }
}

void arrange_own_client(Arrangement& it, Circumstance circumstance, Connection& client) {
  using enum Circumstance;
  const auto need = [&](const hll::Command& command) { needed(client, command); };
  const std::string probe = it.key_prefix + "probe";
  switch (circumstance) {
    case cluster_readonly:
      return need({"READONLY"});
    case password:
      return need({"AUTH", kArrangedPassword});
    case acl_user:
      return need({"AUTH", kArrangedUser, kArrangedPassword});
    case resp3:
      return try_resp3(it);
    case database:
    case last_database:
      return leave_database_0(it, client, probe);
    case named:
      client.ask({"CLIENT", "SETINFO", "LIB-NAME", "hllcheck"}, kQuestionPatience);
      return need({"CLIENT", "SETNAME", "hllcheck"});
    case tracking:
      return need({"CLIENT", "TRACKING", "ON", "REDIRECT", new_listener(it).second});
    case tracking_all:
      return need(
          {"CLIENT", "TRACKING", "ON", "BCAST", "NOLOOP", "REDIRECT", new_listener(it).second});
    case watching:
      need({"WATCH", probe});
      return need({"UNWATCH"});
    case no_touch:
      return need({"CLIENT", "NO-TOUCH", "ON"});
    case no_evict:
      return need({"CLIENT", "NO-EVICT", "ON"});
    case inlined:
      return try_inline(it);
    case reply_off:
      after_unanswered(it, {{"CLIENT", "REPLY", "OFF"}});
      return;
    case transaction:
    case one_transaction:
      need({"MULTI"});
      return need({"EXEC"});
    case script:
    case one_script:
      return need({"EVAL", kCallOfArguments, "1", probe, "EXISTS", probe});
    case resp3_script:
      return need({"EVAL", "redis.setresp(3) return 1", "0"});
    case restored:
      need({"RESTORE", probe, "0", restore_payload("x"), "REPLACE"});
      return need({"DEL", probe});
    default:
      return;
  }
}

void add_trackers(Arrangement& it) {
  const auto [listener, id] = new_listener(it);
  it.invalidations = listener;
  listen_for_marks(it, *listener);
  it.tracker = &new_bystander(it);
  needed(*it.tracker, {"CLIENT", "TRACKING", "ON", "REDIRECT", id});
  needed(new_bystander(it),
         {"CLIENT", "TRACKING", "ON", "BCAST", "REDIRECT", new_listener(it).second});
}

void add_subscriber(Arrangement& it) {
  it.events = &new_bystander(it);
  needed(*it.events, {"PSUBSCRIBE", "__keyevent@*__:pfadd"});
  listen_for_marks(it, *it.events);
}

void add_other_clients(Arrangement& it, Circumstance circumstance) {
  using enum Circumstance;
  switch (circumstance) {
    case watched:
      it.watcher = &new_bystander(it);
      it.source_watcher = &new_bystander(it);
      needed(*it.watcher, {"WATCH", kAbsentKey});
      needed(*it.watcher, {"UNWATCH"});
      return;
    case tracked:
      return add_trackers(it);
    case awaited:
      needed(it.admin(), {"XREAD", "BLOCK", "1", "STREAMS", kAbsentKey, "0"});
      blocked_on(it, std::vector<std::string>{kAbsentKey});
      return;
    case subscribed:
      return add_subscriber(it);
    case monitored:
      needed(new_bystander(it), {"MONITOR"});
      return;
    case many_clients: {
      std::string blocking;
      append_command(blocking, {"BLPOP", kAbsentKey, "0"});
      for (int clients = 0; clients < kCrowdOfClients; ++clients) {
        new_bystander(it).send_all(clients % 10 == 0 ? blocking : "", kQuestionPatience);
      }
      return;
    }
    default:
      return;
  }
}

}  // namespace

void arrange_clients(Arrangement& it, Circumstance circumstance) {
  add_other_clients(it, circumstance);
  arrange_own_client(it, circumstance, *it.client);
  if (it.writer != it.client) {
    arrange_own_client(it, circumstance, *it.writer);
  }
}

std::unique_ptr<Connection> blocked_on(const Arrangement& it, std::span<const std::string> keys) {
  // No entry of a stream comes after this id.
  hll::Command blocking{"XREAD", "BLOCK", "0", "STREAMS"};
  blocking.insert(blocking.end(), keys.begin(), keys.end());
  blocking.insert(blocking.end(), keys.size(), "18446744073709551615-0");
  // Redis replies to the first once it has run both.
  std::string wire;
  append_command(wire, {"PING"});
  append_command(wire, blocking);
  std::unique_ptr<Connection> client = it.connect(*it.server);
  it.select_database(*client);
  if (!next_reply(*client, wire)) {
    throw Unsupported("it holds back the replies of a client that blocks");
  }
  return client;
}

}  // namespace hllcheck
