#include "harness/target/arrange_settings.hpp"

#include "harness/target/arrangement.hpp"
#include "harness/target/detect_facts.hpp"

namespace hllcheck {
namespace {

// Only the first must be there: the others came with later versions.
using ArrangedSettings = std::vector<std::pair<const char*, const char*>>;

// None of them is a circumstance of its own, and none limits what a case may do.
ArrangedSettings unrelated_settings() {
  return {{"timeout", "86400"},
          {"hz", "50"},
          {"dynamic-hz", "no"},
          {"activerehashing", "no"},
          {"active-expire-effort", "5"},
          {"tcp-keepalive", "60"},
          {"proto-max-bulk-len", "600mb"},
          {"client-query-buffer-limit", "700mb"},
          {"maxclients", "500"},
          {"maxmemory-clients", "8gb"},
          {"maxmemory-samples", "10"},
          {"lfu-log-factor", "5"},
          {"lfu-decay-time", "10"},
          {"latency-tracking", "no"},
          {"slowlog-max-len", "64"},
          {"lua-time-limit", "60000"},
          {"tracking-table-max-keys", "0"},
          {"sanitize-dump-payload", "yes"},
          {"rdbcompression", "no"},
          {"stop-writes-on-bgsave-error", "no"},
          {"aof-use-rdb-preamble", "no"},
          {"aof-timestamp-enabled", "yes"},
          {"no-appendfsync-on-rewrite", "yes"},
          {"repl-backlog-size", "4mb"},
          {"replica-priority", "10"},
          {"replica-serve-stale-data", "no"},
          {"cluster-require-full-coverage", "no"},
          {"cluster-allow-reads-when-down", "yes"},
          {"hash-max-ziplist-entries", "16"},
          {"zset-max-ziplist-entries", "16"},
          {"set-max-intset-entries", "16"},
          {"list-compress-depth", "1"}};
}

ArrangedSettings settings_for(Circumstance circumstance) {
  using enum Circumstance;
  switch (circumstance) {
    case snapshots:
      return {{"save", "86400 1"}};
    case lru:
      return {{"maxmemory-policy", "allkeys-lru"}, {"maxmemory", "16gb"}};
    case lfu:
      return {{"maxmemory-policy", "allkeys-lfu"}, {"maxmemory", "16gb"}};
    case evicted:
      return {{"maxmemory-policy", "volatile-ttl"}, {"maxmemory", "16gb"}};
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
      return unrelated_settings();
    case subscribed:
      return {{"notify-keyspace-events", "KEA"}};
    default:
      return {};
  }
}

}  // namespace

HostOptions start_options_for(Circumstances circumstances) {
  using enum Circumstance;
  HostOptions options{.on_port = circumstances.has_any({tcp, replicated, counted_on_replica}),
                      .in_cluster = circumstances.has_any(kInCluster)};
  std::vector<std::string>& flags = options.flags;
  if (circumstances.has_any({append_only, replayed})) {
    flags.insert(flags.end(), {"--appendonly", "yes", "--appendfsync", "no",
                               "--auto-aof-rewrite-percentage", "0"});
  }
  if (circumstances.has(io_threads)) {
    flags.insert(flags.end(), {"--io-threads", "2"});
  }
  if (circumstances.has(memory_tracking)) {
    flags.insert(flags.end(), {"--key-memory-histograms", "yes"});
  }
  return options;
}

void change_settings(Connection& admin, Circumstance circumstance) {
  bool is_first = true;
  for (const auto& [name, value] : settings_for(circumstance)) {
    if (std::exchange(is_first, false)) {
      needed(admin, {"CONFIG", "SET", name, value});
    } else {
      admin.ask({"CONFIG", "SET", name, value}, kQuestionPatience);
    }
  }
}

}  // namespace hllcheck
