#include "harness/case/circumstance.hpp"

#include <array>

#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

constexpr auto kCircumstanceFacts = [] {
  using enum Circumstance;
  return std::to_array<CircumstanceFacts>({
      {password, "password", "after AUTH with requirepass"},
      {acl_user, "acl-user", "as an ACL user with key patterns"},

      {cluster, "cluster", "in a cluster"},
      {cluster_readonly, "cluster-readonly", "in a cluster after READONLY", "", cluster},
      {replicated, "replicated", "on a primary with a replica",
       "The replica ends with the same bytes."},
      {counted_on_replica, "counted-on-replica", "when a read-only replica does the counting", "",
       replicated},
      {writable_replica, "writable-replica", "on a writable replica"},

      {append_only, "append-only", "with an append-only file"},
      {snapshots, "snapshots", "with save points"},
      {lru, "lru", "under maxmemory with an LRU policy"},
      {lfu, "lfu", "under maxmemory with an LFU policy", "", lru},
      {evicted, "evicted", "under maxmemory with a volatile policy, after an eviction", "", lru},
      {lazy_free, "lazy-free", "with lazy freeing"},
      {defrag, "defrag", "with active defragmentation"},
      {io_threads, "io-threads", "with I/O threads"},
      {memory_tracking, "memory-tracking", "with the memory of each key tracked"},
      {logged, "logged", "with the slow log and the latency monitor on"},
      {tuned, "tuned", "with many unrelated settings changed"},

      {tcp, "tcp", "over TCP"},
      {resp3, "resp3", "over RESP3"},
      {database, "database", "in database 1"},
      {last_database, "last-database", "in database 15", "", database},
      {named, "named", "from a client with a name"},
      {tracking, "tracking", "from a client with CLIENT TRACKING"},
      {tracking_all, "tracking-all", "from a client with CLIENT TRACKING, BCAST and NOLOOP", "",
       tracking},
      {watching, "watching", "from a client that has sent WATCH for the key"},
      {no_touch, "no-touch", "from a client with CLIENT NO-TOUCH"},
      {no_evict, "no-evict", "from a client with CLIENT NO-EVICT"},
      {lower_case, "lower-case", "with the command's name in lower case"},
      {inlined, "inline", "as inline commands"},
      {unpipelined, "unpipelined", "outside a pipeline"},
      {reply_off, "reply-off", "when writes are sent under CLIENT REPLY OFF"},

      {transaction, "transaction", "inside MULTI"},
      {one_transaction, "one-transaction", "with many commands inside one MULTI", "", transaction},
      {script, "script", "from a script"},
      {one_script, "one-script", "with many commands in one script", "", script},
      {resp3_script, "resp3-script", "from a script that uses RESP3", "", script},
      {function, "function", "from a function", "", script},

      {long_key, "long-key", "with long key names"},
      {binary_key, "binary-key", "with binary key names"},
      {tagged_key, "tagged-key", "with a hash tag in the key names"},
      {expiring, "expiring", "on keys with an expiry", "They keep it."},
      {expired, "expired", "on keys whose earlier values have expired"},
      {restored, "restored", "on values that came by RESTORE"},
      {reloaded, "reloaded", "after a reload from an RDB file"},
      {replayed, "replayed", "when an append-only file is replayed",
       "The replay gives the same bytes.", append_only},
      {crowded, "crowded", "among many other keys"},

      {two_clients, "two-clients", "when one client writes and another reads"},
      {watched, "watched", "under another client's WATCH",
       "A write to the key aborts it, and nothing else does."},
      {tracked, "tracked", "while another client tracks the keys",
       "A write invalidates its key, and nothing else is invalidated."},
      {awaited, "awaited", "while another client is blocked on the keys"},
      {subscribed, "subscribed", "with a subscriber to keyspace events",
       "Each write sends one pfadd event."},
      {monitored, "monitored", "under MONITOR"},
      {many_clients, "many-clients", "among many idle and blocked clients"},

      {saving, "saving", "during BGSAVE"},
      {rewriting, "rewriting", "during BGREWRITEAOF", "", saving},
      {out_of_memory, "out-of-memory", "when counting over maxmemory"},
  });
}();

static_assert(kCircumstanceFacts.size() <= 64);
static_assert([] {
  std::size_t place = 0;
  for (const CircumstanceFacts& facts : kCircumstanceFacts) {
    if (static_cast<std::size_t>(facts.circumstance) != place++) {
      return false;
    }
  }
  return true;
}());

// Nothing on one side goes with anything else on the other.
struct Conflict {
  Circumstances these;
  Circumstances those;
};

constexpr auto kConflicts = [] {
  using enum Circumstance;
  const auto one_of = [](Circumstances all) { return Conflict{all, all}; };
  return std::to_array<Conflict>({
      one_of({script, one_script, resp3_script, function, one_transaction}),
      one_of({transaction, one_transaction, one_script}),
      one_of({lru, lfu, evicted, out_of_memory}),
      one_of({tracking, tracking_all}),
      one_of({cluster, cluster_readonly, database, last_database, replayed}),
      one_of({replicated, counted_on_replica, writable_replica, reloaded, replayed}),
      one_of({saving, rewriting, reloaded, replayed}),
      {{writable_replica}, {cluster, cluster_readonly, evicted, expired, expiring, out_of_memory}},
      // These touch the keys first, and so remove what has expired.
      {{expired},
       {expiring, watching, watched, tracked, awaited, reloaded, replayed, counted_on_replica}},
      {{crowded}, {reloaded, replayed}},
      {{replayed}, {function, append_only}},
      {{reply_off},
       {transaction, watched, tracked, subscribed, replicated, counted_on_replica, replayed}},
      {{out_of_memory},
       {transaction, script, resp3_script, function, replicated, counted_on_replica}},
      {{counted_on_replica}, {function}},
      // These put something between any two commands.
      {{one_transaction, one_script},
       {resp3, watching, inlined, unpipelined, reply_off, two_clients, watched, tracked, subscribed,
        reloaded, counted_on_replica, out_of_memory}},
  });
}();

}  // namespace

std::vector<Circumstance> Circumstances::list() const {
  std::vector<Circumstance> all;
  for (const CircumstanceFacts& facts : kCircumstanceFacts) {
    if (has(facts.circumstance)) {
      all.push_back(facts.circumstance);
    }
  }
  return all;
}

std::span<const CircumstanceFacts> all_circumstances() { return kCircumstanceFacts; }

const CircumstanceFacts& facts_of(Circumstance circumstance) {
  return kCircumstanceFacts.at(static_cast<std::size_t>(circumstance));
}

std::optional<Circumstance> circumstance_named(std::string_view name) {
  for (const CircumstanceFacts& facts : kCircumstanceFacts) {
    if (facts.name == name) {
      return facts.circumstance;
    }
  }
  return std::nullopt;
}

std::optional<Circumstance> conflict_of(Circumstance one, Circumstances others) {
  others.remove(one);
  for (const Circumstance other : others.list()) {
    for (const auto& [these, those] : kConflicts) {
      if ((these.has(one) && those.has(other)) || (these.has(other) && those.has(one))) {
        return other;
      }
    }
  }
  return std::nullopt;
}

std::string names_of(Circumstances circumstances) {
  std::vector<std::string> names;
  for (const Circumstance one : circumstances.list()) {
    names.emplace_back(facts_of(one).name);
  }
  return joined(names, " ");
}

std::string phrase_of(Circumstances circumstances) {
  std::vector<std::string> phrases;
  for (const Circumstance one : circumstances.list()) {
    phrases.emplace_back(facts_of(one).phrase);
  }
  // So many are left only of a case that could not be shrunk.
  return phrases.size() > 3 ? "in the circumstances that its case lists" : joined(phrases, " and ");
}

}  // namespace hllcheck
