#include "harness/target/arrangement.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/case/indirect.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck {
namespace {

constexpr Duration kLongestSetUpWait{20000};
// For a reply that may never come.
constexpr Duration kProbePatience{1000};
constexpr const char* kSetUpPassword = "hllcheck";

// No PF command is sent here, so whatever goes wrong says nothing of HyperLogLogs.
hll::Reply needed(Connection& connection, const hll::Command& command) {
  const std::optional<hll::Reply> reply = connection.ask(command, kQuestionPatience);
  if (!reply || reply->is_error()) {
    const bool has_subcommand = command[0] == "CLIENT" || command[0] == "CONFIG" ||
                                command[0] == "DEBUG" || command[0] == "ACL";
    const std::size_t words = command[0] == "CONFIG" ? 3 : (has_subcommand ? 2 : 1);
    throw Unsupported("it does not take " + joined(std::span(command).first(words), " "));
  }
  return *reply;
}

bool answers(Connection& connection) {
  return connection.ask({"PING"}, kProbePatience) == hll::Reply::status("PONG");
}

void wait_until(const char* what, const std::function<bool()>& condition) {
  for (const Deadline deadline = after(kLongestSetUpWait); !condition(); pause_for(Duration(4))) {
    if (Clock::now() > deadline) {
      throw CheckError(what);
    }
  }
}

std::string info_of(Server& server, const char* section, const std::string& field) {
  return info_field(needed(server.connection(), {"INFO", section}).text, field);
}

// Only the first must be there: the others came with later versions.
using Settings = std::vector<std::pair<const char*, const char*>>;

Settings settings_for(Circumstance circumstance) {
  using enum Circumstance;
  switch (circumstance) {
    case snapshots:
      return {{"save", "86400 1"}};
    case lru:
      return {{"maxmemory-policy", "allkeys-lru"}, {"maxmemory", "16gb"}};
    case lfu:
      return {{"maxmemory-policy", "allkeys-lfu"}, {"maxmemory", "16gb"}};
    case out_of_memory:
      return {{"maxmemory-policy", "noeviction"}};
    case lazy_free:
      return {{"lazyfree-lazy-server-del", "yes"}, {"lazyfree-lazy-user-del", "yes"},
              {"lazyfree-lazy-expire", "yes"},     {"lazyfree-lazy-eviction", "yes"},
              {"lazyfree-lazy-user-flush", "yes"}, {"replica-lazy-flush", "yes"}};
    case defrag:
      return {{"activedefrag", "yes"}};
    case logged:
      return {{"slowlog-log-slower-than", "0"},
              {"latency-monitor-threshold", "1"},
              {"loglevel", "verbose"}};
    case tuned:
      return {{"timeout", "86400"},
              {"hz", "50"},
              {"dynamic-hz", "no"},
              {"activerehashing", "no"},
              {"rdbcompression", "no"},
              {"sanitize-dump-payload", "yes"},
              {"tcp-keepalive", "60"},
              {"proto-max-bulk-len", "600mb"},
              {"client-query-buffer-limit", "700mb"},
              {"maxclients", "500"},
              {"maxmemory-clients", "8gb"},
              {"latency-tracking", "no"},
              {"stop-writes-on-bgsave-error", "no"},
              {"lua-time-limit", "60000"},
              {"active-expire-effort", "5"}};
    case subscribed:
      return {{"notify-keyspace-events", "KEA"}};
    default:
      return {};
  }
}

class SetUp {
 public:
  SetUp(Arrangement& arrangement, const std::function<std::unique_ptr<Server>()>& new_peer)
      : it_(arrangement), new_peer_(new_peer) {}

  Unarranged run() && {
    const std::vector<Circumstance> all = it_.circumstances.list();
    admin().ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"}, kQuestionPatience);
    it_.client = it_.writer = &new_client(*it_.server);
    if (it_.has(Circumstance::two_clients)) {
      it_.writer = &new_client(*it_.server);
    }
    Unarranged lacking;
    for (const Circumstance one : all) {
      try {
        configure(settings_for(one));
        set_up_server(one);
        set_up_other_clients(one);
        for (Connection* client : clients()) {
          set_up_client(one, *client);
        }
      } catch (const Unsupported& lack) {
        lacking[one] = {Obstacle::Type::unsupported, lack.what()};
      } catch (const CheckError& trouble) {
        lacking[one] = {Obstacle::Type::refused, trouble.what()};
      }
      // Once a connection is lost, all that follows would fail.
      if (lacking.contains(one) &&
          !(answers(admin()) && answers(*it_.client) && answers(*it_.writer))) {
        break;
      }
    }
    return lacking;
  }

 private:
  Connection& admin() { return it_.server->connection(); }

  Connection& new_client(Server& server) {
    std::optional<Descriptor> socket =
        it_.has(Circumstance::tcp) ? connect_to({"", server.port()}) : std::nullopt;
    if (it_.has(Circumstance::tcp) && !socket) {
      throw CheckError("it takes no connection over TCP");
    }
    Connection& client = *it_.connections.emplace_back(
        socket ? std::make_unique<Connection>(std::move(*socket)) : server.connect());
    if (has_password_ && &server == it_.server.get()) {
      needed(client, {"AUTH", kSetUpPassword});
    }
    return client;
  }

  // In the database of the case.
  Connection& new_bystander() {
    Connection& client = new_client(*it_.server);
    select_database(client);
    return client;
  }

  [[nodiscard]] std::vector<Connection*> clients() const {
    return it_.client == it_.writer ? std::vector{it_.client} : std::vector{it_.client, it_.writer};
  }

  void configure(const Settings& settings) {
    for (const auto& [name, value] : settings) {
      if (name == settings.front().first) {
        needed(admin(), {"CONFIG", "SET", name, value});
      } else {
        admin().ask({"CONFIG", "SET", name, value}, kQuestionPatience);
      }
    }
  }

  void select_database(Connection& client) const {
    if (it_.circumstances.has_any({Circumstance::database, Circumstance::last_database})) {
      needed(client, {"SELECT", it_.has(Circumstance::database) ? "1" : "15"});
    }
  }

  static void link(Server& primary, Server& replica) {
    // These only save seconds of waiting.
    primary.connection().ask({"CONFIG", "SET", "repl-diskless-sync", "no"}, kQuestionPatience);
    primary.connection().ask({"CONFIG", "SET", "hz", "100"}, kQuestionPatience);
    replica.connection().ask({"CONFIG", "SET", "crash-memcheck-enabled", "no"}, kQuestionPatience);
    needed(primary.connection(), {"WAIT", "0", "1"});
    needed(replica.connection(), {"SLAVEOF", "127.0.0.1", std::to_string(primary.port())});
    wait_until("its replica does not come in step",
               [&] { return info_of(replica, "replication", "master_link_status") == "up"; });
  }

  // The child sleeps at its first key for as long as the server lives.
  void start_child(const char* command, const char* progress_field) {
    const auto is_zero = [&](const char* field) {
      return info_of(*it_.server, "persistence", field) == "0";
    };
    configure({{"rdb-key-save-delay", "2000000000"}});
    wait_until("its last child does not end", [&] {
      return is_zero("rdb_bgsave_in_progress") && is_zero("aof_rewrite_in_progress");
    });
    needed(admin(), {"SET", "hllcheck:saved", "x"});
    needed(admin(), {command});
    wait_until("it starts no child", [&] { return !is_zero(progress_field); });
  }

  void find_append_only_file() {
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(it_.server->folder())) {
      if (file.path().extension() == ".aof" && file.path().stem().extension() != ".base") {
        it_.append_only_file = file.path();
      }
    }
    if (it_.append_only_file.empty()) {
      throw Unsupported("it keeps no append-only file in its folder");
    }
    needed(admin(), {"SET", "hllcheck:saved", "x"});  // some servers refuse an empty file
    needed(admin(), {"DEBUG", "LOADAOF"});
  }

  void set_up_server(Circumstance circumstance) {
    using enum Circumstance;
    switch (circumstance) {
      case cluster:
        it_.key_prefix += "{t}";
        return wait_until("a cluster of one node does not come up", [&] {
          return info_field(needed(admin(), {"CLUSTER", "INFO"}).text, "cluster_state") == "ok";
        });
      case replicated:
      case counted_on_replica:
        it_.peer = new_peer_();
        link(*it_.server, *it_.peer);
        it_.on_replica = &new_client(*it_.peer);
        return select_database(*it_.on_replica);
      case writable_replica:
        it_.peer = new_peer_();
        link(*it_.peer, *it_.server);
        return configure({{"slave-read-only", "no"}});
      case password:
        // A replica that has to connect again would be locked out.
        if (it_.on_replica != nullptr) {
          needed(*it_.on_replica, {"CONFIG", "SET", "masterauth", kSetUpPassword});
        }
        configure({{"requirepass", kSetUpPassword}});
        needed(admin(), {"AUTH", kSetUpPassword});
        has_password_ = true;
        return;
      case acl_user:
        needed(admin(), {"ACL", "SETUSER", "hllcheck", "on", std::string(">") + kSetUpPassword,
                         "~*acl:*", "+@all", "-flushall"});
        admin().ask({"ACL", "SETUSER", "hllcheck", "allchannels"}, kQuestionPatience);
        it_.key_prefix += "acl:";
        return;
      case function:
        needed(admin(), {"FUNCTION", "LOAD",
                         fmt::format("#!lua name=hllcheck\nredis.register_function('{}', "
                                     "function(KEYS, ARGV) {} end)",
                                     kCallingFunction, kCallOfArguments)});
        return;
      case long_key:
        it_.key_prefix += std::string(300, 'n');
        return;
      case binary_key:
        it_.key_prefix += std::string("\0\r\n \xff", 5);
        return;
      case expired:
        needed(admin(), {"DEBUG", "SET-ACTIVE-EXPIRE", "0"});
        return;
      case reloaded:
        needed(admin(), {"DEBUG", "RELOAD"});
        return;
      case replayed:
        return find_append_only_file();
      case saving:
        return start_child("BGSAVE", "rdb_bgsave_in_progress");
      case rewriting:
        return start_child("BGREWRITEAOF", "aof_rewrite_in_progress");
      default:
        return;
    }
  }

  void set_up_other_clients(Circumstance circumstance) {
    using enum Circumstance;
    switch (circumstance) {
      case crowded: {
        hll::Command filling{"MSET"};
        for (int key = 0; key < 2100; ++key) {
          filling.insert(filling.end(), {fmt::format("{{t}}other:{}", key), "x"});
        }
        needed(new_bystander(), filling);
        return;
      }
      case watched:
        it_.watcher = &new_bystander();
        needed(*it_.watcher, {"WATCH", "k"});
        return;
      case tracked:
        needed(new_bystander(), {"CLIENT", "TRACKING", "ON", "BCAST", "REDIRECT", new_listener()});
        return;
      case subscribed:
        return subscribe();
      case monitored:
        needed(new_bystander(), {"MONITOR"});
        return;
      case many_clients: {
        std::string blocking;
        append_command(blocking, {"BLPOP", "hllcheck:never", "0"});
        for (int clients = 0; clients < 70; ++clients) {
          new_bystander().send_all(clients % 10 == 0 ? blocking : "", kQuestionPatience);
        }
        return;
      }
      default:
        return;
    }
  }

  // The id of a client that takes invalidations.
  std::string new_listener() {
    Connection& listener = new_bystander();
    const std::int64_t id = needed(listener, {"CLIENT", "ID"}).number;
    needed(listener, {"SUBSCRIBE", "__redis__:invalidate"});
    return std::to_string(id);
  }

  // A new client that has sent commands which get no reply. A proxy may wait for one for ever.
  Connection& after_unanswered(std::initializer_list<hll::Command> commands,
                               const hll::Command& last) {
    Connection& probe = new_client(*it_.server);
    needed(probe, {"CLIENT", "REPLY", "ON"});
    std::string wire;
    for (const hll::Command& command : commands) {
      append_command(wire, command);
    }
    probe.send_all(wire, kQuestionPatience);
    if (probe.ask(last, kProbePatience) != hll::Reply::ok()) {
      throw Unsupported("it does not take " + joined(*commands.begin(), " "));
    }
    return probe;
  }

  // Our reader knows only RESP2, so HELLO's reply is skipped, and RESP3's null shows that it
  // worked.
  void try_resp3() {
    Connection& probe =
        after_unanswered({{"CLIENT", "REPLY", "SKIP"}, {"HELLO", "3"}}, {"CLIENT", "REPLY", "ON"});
    if (probe.ask({"GET", "hllcheck:never"}, kQuestionPatience)) {
      throw Unsupported("it does not take HELLO 3");
    }
  }

  void subscribe() {
    it_.subscriber = &new_bystander();
    needed(*it_.subscriber, {"PSUBSCRIBE", kEventChannels});
    needed(admin(), {"PUBLISH", kEventMark, ""});
    std::vector<hll::Reply> message;
    if (it_.subscriber->exchange("", {1, {}, kProbePatience}, message) !=
        Connection::Outcome::done) {
      throw Unsupported("it passes no message on to a subscriber");
    }
  }

  void set_up_client(Circumstance circumstance, Connection& client) {
    using enum Circumstance;
    const auto need = [&](const hll::Command& command) { needed(client, command); };
    const std::string probe = it_.key_prefix + "probe";
    switch (circumstance) {
      case password:
        return need({"AUTH", kSetUpPassword});
      case acl_user:
        return need({"AUTH", "hllcheck", kSetUpPassword});
      case resp3:
        return try_resp3();
      case database:
      case last_database:
        // Some servers accept SELECT, and have one database all the same.
        needed(admin(), {"SET", probe, "x"});
        select_database(client);
        if (needed(client, {"EXISTS", probe}).number != 0) {
          throw Unsupported("it has only one database");
        }
        return;
      case named:
        client.ask({"CLIENT", "SETINFO", "LIB-NAME", "hllcheck"}, kQuestionPatience);
        return need({"CLIENT", "SETNAME", "hllcheck"});
      case tracking:
        return need({"CLIENT", "TRACKING", "ON", "REDIRECT", new_listener()});
      case no_touch:
        return need({"CLIENT", "NO-TOUCH", "ON"});
      case no_evict:
        return need({"CLIENT", "NO-EVICT", "ON"});
      case reply_off:
        after_unanswered({{"CLIENT", "REPLY", "OFF"}}, {"CLIENT", "REPLY", "ON"});
        return;
      case transaction:
        need({"MULTI"});
        return need({"EXEC"});
      case script:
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

  Arrangement& it_;
  const std::function<std::unique_ptr<Server>()>& new_peer_;
  bool has_password_ = false;
};

}  // namespace

HostOptions start_options_for(Circumstances circumstances) {
  using enum Circumstance;
  HostOptions options{.on_port = circumstances.has_any({tcp, replicated, counted_on_replica}),
                      .in_cluster = circumstances.has(cluster)};
  std::vector<std::string>& flags = options.flags;
  if (circumstances.has_any({append_only, replayed})) {
    flags.insert(flags.end(), {"--appendonly", "yes", "--appendfsync", "no",
                               "--auto-aof-rewrite-percentage", "0"});
  }
  if (circumstances.has(io_threads)) {
    flags.insert(flags.end(), {"--io-threads", "2"});
  }
  return options;
}

Unarranged set_up(Arrangement& arrangement,
                  const std::function<std::unique_ptr<Server>()>& new_peer) {
  return SetUp(arrangement, new_peer).run();
}

}  // namespace hllcheck
