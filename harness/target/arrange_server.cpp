#include "harness/target/arrange_server.hpp"

#include <fmt/format.h>

#include "harness/target/arrange_settings.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck {
namespace {

constexpr Duration kLongestSetUpWait{20000};
constexpr const char* kSetUpKey = "{t}hllcheck:set-up";
constexpr int kCrowdOfKeys = 10'100;

void wait_until(const char* otherwise, const std::function<bool()>& condition) {
  for (const Deadline deadline = after(kLongestSetUpWait); !condition(); pause_for(Duration(4))) {
    if (Clock::now() > deadline) {
      throw CheckError(otherwise);
    }
  }
}

std::string info_of(Server& server, const char* section, const std::string& field) {
  return info_field(needed(server.connection(), {"INFO", section}).text, field);
}

void link_replica(Server& primary, Server& replica) {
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
void start_child(const Arrangement& it, const char* command, const char* progress_field) {
  const auto is_zero = [&](const char* field) {
    return info_of(*it.server, "persistence", field) == "0";
  };
  wait_until("its last child does not end", [&] {
    return is_zero("rdb_bgsave_in_progress") && is_zero("aof_rewrite_in_progress");
  });
  needed(it.admin(), {"CONFIG", "SET", "rdb-key-save-delay", "2000000000"});
  needed(it.admin(), {"SET", kSetUpKey, "x"});
  needed(it.admin(), {command});
  wait_until("it starts no child", [&] { return !is_zero(progress_field); });
}

void find_append_only_file(Arrangement& it) {
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(it.server->folder())) {
    if (file.path().extension() == ".aof" && file.path().stem().extension() != ".base") {
      it.append_only_file = file.path();
    }
  }
  if (it.append_only_file.empty()) {
    throw Unsupported("it keeps no append-only file in its folder");
  }
  needed(it.admin(), {"SET", kSetUpKey, "x"});  // some servers refuse an empty file
  needed(it.admin(), {"DEBUG", "LOADAOF"});
}

void evict_a_key(const Arrangement& it) {
  needed(it.admin(), {"SET", kSetUpKey, "x", "EX", "1000"});
  needed(it.admin(), {"CONFIG", "SET", "maxmemory", "1"});
  wait_until("it evicts no key", [&] {
    return needed(it.admin(), {"EXISTS", kSetUpKey}).number == 0;
  });
  change_settings(it.admin(), Circumstance::evicted);
}

void require_password(Arrangement& it) {
  needed(it.admin(), {"CONFIG", "SET", "requirepass", kArrangedPassword});
  needed(it.admin(), {"AUTH", kArrangedPassword});
  it.asks_for_password = true;
}

void add_other_keys(const Arrangement& it) {
  hll::Command filling{"MSET"};
  for (int key = 0; key < kCrowdOfKeys; ++key) {
    filling.insert(filling.end(), {fmt::format("{{t}}other:{}", key), "x"});
  }
  const std::unique_ptr<Connection> filler = it.connect(*it.server);
  it.select_database(*filler);
  needed(*filler, filling);
}

}  // namespace

void arrange_server(Arrangement& it, Circumstance circumstance, const PeerMaker& new_peer) {
  using enum Circumstance;
  change_settings(it.admin(), circumstance);
  if (it.on_replica != nullptr) {
    change_settings(*it.on_replica, circumstance);
  }
  switch (circumstance) {
    case cluster:
    case cluster_readonly:
      it.key_prefix += "{t}";
      return wait_until("a cluster of one node does not come up", [&] {
        return info_field(needed(it.admin(), {"CLUSTER", "INFO"}).text, "cluster_state") == "ok";
      });
    case replicated:
    case counted_on_replica:
      it.peer = new_peer();
      if (it.asks_for_password) {
        needed(it.peer->connection(), {"CONFIG", "SET", "masterauth", kArrangedPassword});
      }
      link_replica(*it.server, *it.peer);
      it.on_replica = &it.new_client(*it.peer);
      return it.select_database(*it.on_replica);
    case writable_replica:
      it.peer = new_peer();
      link_replica(*it.peer, *it.server);
      needed(it.admin(), {"CONFIG", "SET", "slave-read-only", "no"});
      return;
    case evicted:
      return evict_a_key(it);
    case password:
      return require_password(it);
    case acl_user:
      needed(it.admin(), {"ACL", "SETUSER", kArrangedUser, "on",
                          std::string(">") + kArrangedPassword, "~*acl:*", "+@all", "-flushall"});
      it.admin().ask({"ACL", "SETUSER", kArrangedUser, "allchannels"}, kQuestionPatience);
      it.key_prefix += "acl:";
      return;
    case function:
      needed(it.admin(), {"FUNCTION", "LOAD",
                          fmt::format("#!lua name=hllcheck\nredis.register_function('{}', "
                                      "function(KEYS, ARGV) {} end)",
                                      kCallingFunction, kCallOfArguments)});
      return;
    case long_key:
      it.key_prefix += std::string(1030, 'n');
      return;
    case binary_key:
      it.key_prefix += std::string("\0\r\n \xff", 5);
      return;
    case tagged_key:
      it.key_prefix += "{user:1}:";
      return;
    case expired:
      needed(it.admin(), {"DEBUG", "SET-ACTIVE-EXPIRE", "0"});
      return;
    case reloaded:
      needed(it.admin(), {"DEBUG", "RELOAD"});
      return;
    case replayed:
      return find_append_only_file(it);
    case crowded:
      return add_other_keys(it);
    case saving:
      return start_child(it, "BGSAVE", "rdb_bgsave_in_progress");
    case rewriting:
      return start_child(it, "BGREWRITEAOF", "aof_rewrite_in_progress");
    default:
      return;
  }
}

}  // namespace hllcheck
