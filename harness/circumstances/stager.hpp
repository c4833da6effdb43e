// Sets up circumstances on the servers of one target, and remembers those that cannot be set up.
#pragma once

#include <mutex>

#include "harness/circumstances/stage.hpp"

namespace hllcheck::harness {

/// Shared by all clones of a target, on any thread.
class Stager {
 public:
  /// Null if some circumstance is lacking; known_to_lack() then has it. Throws CheckError if no
  /// server starts.
  std::unique_ptr<Stage> stage(const HostSource& target, Circumstances wanted);
  [[nodiscard]] SkippedCircumstances known_to_lack(Circumstances wanted) const;

 private:
  mutable std::mutex mutex_;
  SkippedCircumstances lacking_;
};

}  // namespace hllcheck::harness
