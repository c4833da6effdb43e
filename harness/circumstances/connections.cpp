// The state of the connection that sends the case, and the user that it is logged in as.
#include "harness/base/text.hpp"
#include "harness/circumstances/record.hpp"
#include "harness/net/info.hpp"

namespace hllcheck::harness {
namespace {

void require_password(Stage& stage) {
  stage.password = "hllcheck";
  stage.admin->need({"CONFIG", "SET", "requirepass", stage.password});
  stage.admin->need({"AUTH", stage.password});
  stage.run_on_all_clients({"AUTH", stage.password});
}

void log_in_as_a_user(Stage& stage) {
  stage.admin->need(
      {"ACL", "SETUSER", "hllcheck", "on", ">hllcheck", "~*acl:*", "+@all", "-flushall"});
  stage.admin->ask({"ACL", "SETUSER", "hllcheck", "allchannels"});
  stage.run_on_case_clients({"AUTH", "hllcheck", "hllcheck"});
  stage.key_prefix += "acl:";
}

// CLIENT LIST shows such a switch as a flag.
CircumstanceRecord with_client_switch(CircumstanceFacts facts, const char* name, const char* flag) {
  facts.command = "CLIENT";
  return {.facts = std::move(facts),
          .set_up =
              [name](Stage& stage) {
                stage.run_on_case_clients({"CLIENT", name, "ON"});
              },
          .witness = client_has("flags", flag)};
}

CircumstanceRecord in_database(CircumstanceFacts facts, const char* number) {
  facts.takes = "keyspace";
  facts.command = "SELECT";
  const auto select = [number](Stage& stage) {
    const std::string key = stage.key_prefix + "hllcheck:first";
    stage.admin->need({"SET", key, "x"});
    stage.database = number;
    stage.run_on_all_clients({"SELECT", number});
    if (stage.client->need({"EXISTS", key}).number != 0) {
      throw Unsupported("the server accepts SELECT but has only one database");
    }
    if (stage.replica != nullptr) {
      stage.replica->need({"SELECT", number});
    }
  };
  return {.facts = std::move(facts), .set_up = select, .witness = client_has("db", number)};
}

auto tracking_with(const hll::Command& options) {
  return [options](Stage& stage) {
    Client& listener = stage.new_client("listener");
    hll::Command command{"CLIENT", "TRACKING", "ON", "REDIRECT",
                         std::to_string(listener.need({"CLIENT", "ID"}).number)};
    extend(command, options);
    listener.need({"SUBSCRIBE", "__redis__:invalidate"});
    stage.run_on_case_clients(command);
  };
}

void connect_over_tcp(Stage& stage) {
  stage.is_over_tcp = true;
  stage.client = stage.writer = &stage.new_case_client();
}

void switch_protocol(Client& client, const char* version) {
  client.queue_unanswered({"CLIENT", "REPLY", "SKIP"});
  client.queue_unanswered({"HELLO", version});
}

// Our reader knows only RESP2. PF commands reply the same in both, so only they are sent in RESP3.
void speak_resp3(Stage& stage) {
  stage.admin->need({"CLIENT", "REPLY", "ON"});
  stage.admin->need({"HELLO", "2"});
  // The login fails, so the protocol stays as it is.
  if (stage.admin->ask({"HELLO", "3", "AUTH", "nobody", "x"}).error_code() == "NOPROTO") {
    throw Unsupported("the server does not support RESP3: it replies to HELLO 3 with NOPROTO");
  }
  stage.wrap(Layer::protocol, [](Call call, const NextLayer& next) {
    Client& to = *call.to;
    switch_protocol(to, "3");
    PendingReply reply = next(std::move(call));
    switch_protocol(to, "2");
    return reply;
  });
  stage.probe(Layer::protocol, {"PING"});
}

void watch_the_key(Stage& stage) {
  stage.admin->need({"WATCH", kAbsentKey});
  stage.admin->need({"UNWATCH"});
  stage.wrap(Layer::watch, [](Call call, const NextLayer& next) {
    const hll::Command watch =
        call.key.empty() ? hll::Command{"UNWATCH"} : hll::Command{"WATCH", call.key};
    return send_between(watch, std::move(call), next, {"UNWATCH"});
  });
}

void spell_in_lower_case(Stage& stage) {
  stage.wrap(Layer::spelling, [](Call call, const NextLayer& next) {
    call.command[0] = lower_case(call.command[0]);
    return next(std::move(call));
  });
}

void send_as_lines(Stage& stage) {
  stage.wrap(Layer::line, [](Call call, const NextLayer& next) {
    Client& to = *call.to;
    to.sends_lines = true;
    PendingReply reply = next(std::move(call));
    to.sends_lines = false;
    return reply;
  });
  const std::string bytes("a\0 \"\xff", 5);
  if (stage.probe(Layer::line, {"ECHO", bytes}) != hll::Reply::bulk(bytes)) {
    throw Unsupported("the server does not accept inline commands with quoted arguments");
  }
}

void send_one_by_one(Stage& stage) {
  stage.wrap(Layer::pacing, [&stage](Call call, const NextLayer& next) {
    Client& to = *call.to;
    stage.fixture.flush();
    PendingReply reply = next(std::move(call));
    to.flush(false);
    return reply;
  });
}

void silence_writes(Stage& stage) {
  stage.admin->need({"CLIENT", "REPLY", "ON"});
  stage.admin->queue_unanswered({"CLIENT", "REPLY", "OFF"});
  stage.admin->need({"CLIENT", "REPLY", "ON"});
  stage.wrap(Layer::transaction,
             [&stage, none = std::make_shared<hll::Reply>()](
                 Call call, const NextLayer& next) -> PendingReply {
               if (!call.is_write) {
                 return next(std::move(call));
               }
               call.to->queue_unanswered({"CLIENT", "REPLY", "OFF"});
               call.to->sends_lines = stage.has_layer(Layer::line);
               call.to->queue_unanswered(call.command);
               call.to->sends_lines = false;
               call.to->queue({"CLIENT", "REPLY", "ON"});
               return [none]() -> hll::Reply& { return *none; };
             });
}

// By how much a field of INFO grows while something is done.
std::uint64_t growth_of(Stage& stage, const char* field, const std::function<void()>& work) {
  const std::uint64_t before = stage.number_reported(field);
  work();
  return std::strtoull(stage.admin->info("stats", field).c_str(), nullptr, 10) - before;
}

// In an inline command, each zero byte is escaped as four bytes. Some servers reject a line of more
// than 16 KB.
bool reads_escapes(Stage& stage) {
  return growth_of(stage, "total_net_input_bytes", [&] {
           stage.probe(Layer::line, {"ECHO", std::string(1000, '\0')});
         }) >= 4000;
}

bool reads_one_by_one(Stage& stage) {
  return growth_of(stage, "total_reads_processed", [&] {
           for (int pings = 0; pings < 30; ++pings) {
             stage.send_through(Layer::pacing, {"PING"});
           }
           stage.fixture.flush();
         }) >= 30;
}

}  // namespace

CircumstanceRecords user_circumstances() {
  return {
      {.facts = {.name = "password",
                 .phrase = "after AUTH with requirepass",
                 .setting = "requirepass"},
       .set_up = require_password,
       .witness =
           [](Stage& stage) {
             return stage.fixture.join(*stage.admin, "stranger")
                        .ask({"EXISTS", "k"})
                        .error_code() == "NOAUTH";
           }},
      {.facts = {.name = "acl-user",
                 .phrase = "from an ACL user with key patterns",
                 .traits = {Trait::grants_access}},
       .set_up = log_in_as_a_user,
       .witness =
           [](Stage& stage) {
             return stage.client->need({"ACL", "WHOAMI"}).text == "hllcheck";
           }},
  };
}

CircumstanceRecords connection_circumstances() {
  return {
      {.facts = {.name = "tcp", .phrase = "over TCP"},
       .start = {.on_port = true},
       .set_up = connect_over_tcp,
       .witness = client_has("addr", "127.0.0.1:")},
      {.facts = {.name = "resp3", .phrase = "over RESP3", .command = "HELLO"},
       .set_up = speak_resp3,
       .witness = was_called("hello")},
      in_database({.name = "database", .phrase = "in database 1"}, "1"),
      in_database(
          {.name = "last-database", .phrase = "in database 15", .simpler = "database", .share = 4},
          "15"),
      {.facts = {.name = "named",
                 .phrase = "from a client that has sent CLIENT SETNAME",
                 .command = "CLIENT"},
       .set_up =
           [](Stage& stage) {
             stage.client->ask({"CLIENT", "SETINFO", "LIB-NAME", "hllcheck"});
             stage.run_on_case_clients({"CLIENT", "SETNAME", "hllcheck"});
           },
       .witness = client_has("name", "hllcheck")},
      {.facts = {.name = "tracking",
                 .phrase = "from a client with CLIENT TRACKING",
                 .command = "CLIENT"},
       .set_up = tracking_with({}),
       .witness = client_has("flags", "t")},
      {.facts = {.name = "tracking-all",
                 .phrase = "from a client with CLIENT TRACKING, BCAST and NOLOOP",
                 .simpler = "tracking",
                 .conflicts = "tracking",
                 .share = 4,
                 .command = "CLIENT"},
       .set_up = tracking_with({"BCAST", "NOLOOP"}),
       .witness = client_has("flags", "B")},
      {.facts = {.name = "watching",
                 .phrase = "from a client that has sent WATCH for the key",
                 .command = "WATCH"},
       .set_up = watch_the_key,
       .witness = was_called("unwatch")},
      with_client_switch({.name = "no-touch", .phrase = "from a client with CLIENT NO-TOUCH"},
                         "NO-TOUCH", "T"),
      with_client_switch({.name = "no-evict", .phrase = "from a client with CLIENT NO-EVICT"},
                         "NO-EVICT", "e"),
      {.facts = {.name = "lower-case", .phrase = "with the command name in lower case"},
       .set_up = spell_in_lower_case,
       // The error for an unknown command repeats its name as it was sent.
       .witness =
           [](Stage& stage) {
             const std::string error = stage.probe(Layer::spelling, {"PFNONE"}).text;
             return lower_case(error).find("pfnone") == std::string::npos
                        ? throw Unsupported(
                              "the server's error for an unknown command does not include the "
                              "command name")
                        : error.find("pfnone") != std::string::npos;
           }},
      {.facts = {.name = "inline", .phrase = "in the inline command format"},
       .set_up = send_as_lines,
       .witness = reads_escapes},
      {.facts = {.name = "unpipelined", .phrase = "outside a pipeline", .share = 3},
       .set_up = send_one_by_one,
       .witness = reads_one_by_one},
      {.facts =
           {.name = "reply-off",
            .phrase = "when writes are sent under CLIENT REPLY OFF",
            .traits = {Trait::masks, Trait::hides_replies_to_writes},
            .conflicts =
                "transaction watched tracked subscribed replicated counted-on-replica replayed",
            .leads = {""},
            .share = 1,
            .command = "CLIENT"},
       .set_up = silence_writes,
       .witness = was_called("client|reply")},
  };
}

}  // namespace hllcheck::harness
