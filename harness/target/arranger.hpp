// Starts the servers of one target in circumstances, and remembers which it cannot arrange.
#pragma once

#include <atomic>
#include <mutex>

#include "harness/target/arrangement.hpp"

namespace hllcheck {

/// Shared by all clones of a target, on any thread.
class Arranger {
 public:
  Arranger(Recipe recipe, const TargetFacts& facts);

  /// Null if some circumstance is lacking; known_to_lack() then has it.
  std::unique_ptr<Arrangement> arrange(Circumstances wanted);
  void anticipate(Circumstances wanted);
  [[nodiscard]] Unarranged known_to_lack(Circumstances wanted) const;

 private:
  /// A cluster node serves no key in its first two seconds, so some are started ahead.
  struct SpareNodes {
    std::deque<std::unique_ptr<Server>> started;
    std::size_t anticipated = 0;
    /// One was wanted without notice, as in triage, and more will be.
    bool in_demand = false;
  };

  std::unique_ptr<Server> start(Circumstances wanted);
  std::unique_ptr<Server> take_node(Circumstances wanted);
  void top_up(SpareNodes& spares, Circumstances wanted);
  Unarranged those_that_do_not_start(Circumstances wanted);

  Recipe recipe_;
  std::string name_;
  std::atomic<bool> takes_debug_flag_{true};
  mutable std::mutex mutex_;
  Unarranged lacking_;
  /// By their flags.
  std::map<std::vector<std::string>, SpareNodes> spares_;
};

}  // namespace hllcheck
