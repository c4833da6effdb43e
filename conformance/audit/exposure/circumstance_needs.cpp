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
  add_means({{{transaction}, "MULTI"},
             {{script, resp3_script}, "EVAL"},
             {{function}, "FCALL"},
             {{resp3}, "HELLO"},
             {{database, last_database}, "SELECT"},
             {{named, tracking, no_touch, no_evict, reply_off, tracked}, "CLIENT"},
             {{expiring, expired}, "EXPIRE"},
             {{restored}, "RESTORE"},
             {{watched}, "WATCH"},
             {{monitored}, "MONITOR"},
             {{saving}, "BGSAVE"},
             {{rewriting}, "BGREWRITEAOF"}},
            circumstances, needs.commands);
  add_means({{{cluster}, "cluster-enabled yes"},
             {{replicated, counted_on_replica, writable_replica}, "replicaof"},
             {{append_only, replayed}, "appendonly yes"},
             {{snapshots}, "save"},
             {{lru, lfu}, "maxmemory-policy"},
             {{out_of_memory}, "maxmemory"},
             {{lazy_free}, "lazyfree settings"},
             {{defrag}, "activedefrag yes"},
             {{io_threads}, "io-threads above 1"},
             {{password}, "requirepass"},
             {{subscribed}, "notify-keyspace-events"}},
            circumstances, needs.settings);
}

}  // namespace hllcheck
