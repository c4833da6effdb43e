#include "conformance/audit/exposure/circumstance_needs.hpp"

namespace hllcheck {
namespace {

struct Means {
  Circumstances of;
  const char* text;
};

void add_means(std::initializer_list<Means> all, Circumstances circumstances,
               std::vector<std::string>& texts) {
  for (const Means& means : all) {
    if (circumstances.has_any(means.of)) {
      texts.emplace_back(means.text);
    }
  }
}

}  // namespace

void add_needs_of(Circumstances circumstances, Needs& needs) {
  using enum Circumstance;
  add_means({{{transaction, one_transaction}, "MULTI"},
             {{script, one_script, resp3_script}, "EVAL"},
             {{function}, "FCALL"},
             {{resp3}, "HELLO"},
             {{database, last_database}, "SELECT"},
             {{cluster_readonly}, "READONLY"},
             {{named, tracking, tracking_all, no_touch, no_evict, reply_off, tracked}, "CLIENT"},
             {{expiring, expired}, "EXPIRE"},
             {{restored}, "RESTORE"},
             {{watching, watched}, "WATCH"},
             {{awaited}, "XREAD"},
             {{monitored}, "MONITOR"},
             {{saving}, "BGSAVE"},
             {{rewriting}, "BGREWRITEAOF"}},
            circumstances, needs.commands);
  add_means({{kInCluster, "cluster-enabled yes"},
             {{replicated, counted_on_replica, writable_replica}, "replicaof"},
             {{append_only, replayed}, "appendonly yes"},
             {{snapshots}, "save"},
             {{lru, lfu, evicted}, "maxmemory-policy"},
             {{out_of_memory}, "maxmemory"},
             {{lazy_free}, "lazyfree settings"},
             {{defrag}, "activedefrag yes"},
             {{io_threads}, "io-threads above 1"},
             {{memory_tracking}, "key-memory-histograms yes"},
             {{password}, "requirepass"},
             {{subscribed}, "notify-keyspace-events"}},
            circumstances, needs.settings);
}

}  // namespace hllcheck
