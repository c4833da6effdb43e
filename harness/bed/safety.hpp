// The safety rule: what a server that hllcheck did not start may be sent.
#pragma once

#include <set>

#include "harness/bed/obstacle.hpp"
#include "harness/bed/room.hpp"
#include "harness/case/plan.hpp"

namespace hllcheck {

/// Nothing if the plan holds only well-formed values, keys of the right type, and commands that
/// touch nothing but those keys. The oracle decides, so a shrunk case is held to it as well.
std::optional<Obstacle> breach_of_safety(const Plan& plan, std::uint64_t sparse_limit);

/// Long enough for any one check, and short enough that little stays after SIGKILL.
inline constexpr const char* kExpirySeconds = "600";

/// What one check may do on such a server, and what must be undone when it ends.
class Visit {
 public:
  /// Without a room, the rule is lifted.
  Visit(std::string prefix, std::shared_ptr<Room> room)
      : prefix_(std::move(prefix)), room_(std::move(room)) {}

  /// The command as it is sent, then any that must follow it. Throws Untestable.
  std::vector<hll::Command> admit(hll::Command command, std::uint64_t sparse_limit);

  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] Room* room() const { return room_.get(); }

  std::set<std::string> keys;
  std::set<hll::Command> undoing;

 private:
  std::string prefix_;
  std::shared_ptr<Room> room_;
};

}  // namespace hllcheck
