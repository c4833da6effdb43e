// The configuration.
#include "harness/circumstances/record.hpp"
#include "harness/fixture/persistence.hpp"

namespace hllcheck::harness {
namespace {

// None of them is a circumstance of its own, and none limits what a case may do.
Settings unrelated_settings() {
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

CircumstanceRecord with_policy(CircumstanceFacts facts, const char* policy) {
  facts.takes = "policy";
  facts.setting = "maxmemory-policy";
  return {.facts = std::move(facts),
          .settings = {{"maxmemory-policy", policy}, {"maxmemory", "16gb"}},
          .witness = reports("maxmemory_policy", policy)};
}

void evict_a_key(Stage& stage) {
  const std::string key = "{t}hllcheck:evicted";
  stage.admin->need({"SET", key, "x", "EX", "1000"});
  stage.admin->need({"CONFIG", "SET", "maxmemory", "1"});
  stage.fixture.wait_until("the server did not evict a key although it was over maxmemory", [&] {
    return stage.admin->need({"EXISTS", key}).number == 0;
  });
  stage.configure({{"maxmemory", "16gb"}});
}

void count_over_the_limit(Stage& stage) {
  stage.wrap(Layer::memory, [](Call call, const NextLayer& next) {
    return call.is_write ? next(std::move(call))
                         : send_between({"CONFIG", "SET", "maxmemory", "1"}, std::move(call), next,
                                        {"CONFIG", "SET", "maxmemory", "0"});
  });
}

bool logs_a_ping(Stage& stage) {
  stage.admin->need({"PING"});
  const std::vector<hll::Reply> last = stage.admin->need({"SLOWLOG", "GET", "20"}).elements;
  return std::ranges::any_of(last, [](const hll::Reply& entry) {
    return entry.elements.size() > 3 &&
           entry.elements[3].elements == std::vector{hll::Reply::bulk("PING")};
  });
}

}  // namespace

CircumstanceRecords setting_circumstances() {
  return {
      {.facts = {.name = "append-only",
                 .phrase = "with an append-only file",
                 .share = 3,
                 .setting = "appendonly yes"},
       .start = with_append_only_file(),
       .witness = has_grown("aof_current_size")},
      {.facts = {.name = "snapshots",
                 .phrase = "with RDB save points configured",
                 .setting = "save"},
       .settings = {{"save", "86400 1"}},
       .witness = has_setting("save", "86400 1")},
      with_policy({.name = "lru", .phrase = "under maxmemory with an LRU policy"}, "allkeys-lru"),
      with_policy({.name = "lfu",
                   .phrase = "under maxmemory with an LFU policy",
                   .simpler = "lru",
                   .share = 4},
                  "allkeys-lfu"),
      {.facts = {.name = "evicted",
                 .phrase = "under maxmemory with a volatile policy, after an eviction",
                 .simpler = "lru",
                 .takes = "policy",
                 .share = 4,
                 .setting = "maxmemory-policy"},
       .settings = {{"maxmemory-policy", "volatile-ttl"}},
       .set_up = evict_a_key,
       .witness = reports_at_least("evicted_keys", 1)},
      {.facts = {.name = "out-of-memory",
                 .phrase = "when PFCOUNT runs while the server is over maxmemory",
                 .takes = "policy",
                 .conflicts =
                     "transaction script resp3-script function replicated counted-on-replica",
                 .leads = {"last-database"},
                 .share = 1,
                 .setting = "maxmemory"},
       .settings = {{"maxmemory-policy", "noeviction"}},
       .set_up = count_over_the_limit,
       .witness =
           [](Stage& stage) {
             return stage.probe(Layer::memory, {"SET", stage.key_prefix + "hllcheck:mark", ""})
                        .error_code() == "OOM";
           }},
      {.facts = {.name = "lazy-free",
                 .phrase = "with the lazyfree settings on",
                 .setting = "lazyfree settings"},
       .settings = {{"lazyfree-lazy-server-del", "yes"},
                    {"lazyfree-lazy-user-del", "yes"},
                    {"lazyfree-lazy-expire", "yes"},
                    {"lazyfree-lazy-eviction", "yes"},
                    {"lazyfree-lazy-user-flush", "yes"},
                    {"replica-lazy-flush", "yes"}},
       .witness = has_setting("lazyfree-lazy-server-del", "yes")},
      {.facts = {.name = "memory-tracking",
                 .phrase = "with key-memory-histograms on",
                 .share = 2,
                 .setting = "key-memory-histograms yes"},
       .start = {.flags = {"--key-memory-histograms", "yes"}},
       .witness = has_setting("key-memory-histograms", "yes")},
      {.facts = {.name = "logged", .phrase = "with the slow log and the latency monitor on"},
       .settings = {{"slowlog-log-slower-than", "0"},
                    {"latency-monitor-threshold", "1"},
                    {"loglevel", "verbose"}},
       .witness = logs_a_ping},
      {.facts = {.name = "tuned", .phrase = "with many unrelated settings changed"},
       .settings = unrelated_settings(),
       .witness = has_setting("timeout", "86400")},
  };
}

}  // namespace hllcheck::harness
