// The safety rule: what a server that hllcheck did not start may be sent.
#pragma once

#include <map>
#include <set>

#include "harness/bed/obstacle.hpp"
#include "harness/bed/room.hpp"
#include "harness/case/plan.hpp"

namespace hllcheck {

/// What makes the rule stricter on some servers.
struct SafetyLimits {
  /// It has no MULTI, so a key is made by SET, with its expiry, before a PF command writes to it.
  bool lacks_transactions = false;
  /// It does not tell how much memory is free, so it gets only small cases.
  bool hides_memory_limit = false;
};

/// Nothing if the plan holds only well-formed values, keys of the right type, and commands that
/// touch nothing but those keys. The oracle decides, so a shrunk case is held to it as well.
std::optional<Obstacle> breach_of_safety(const Plan& plan, std::uint64_t sparse_limit,
                                         SafetyLimits limits = {});

/// Long enough for any one check, and short enough that little stays after SIGKILL.
inline constexpr const char* kExpirySeconds = "600";

/// Makes an empty HyperLogLog with an expiry, unless the key exists.
hll::Command creation_with_expiry(const std::string& key);

/// What is sent for one command.
struct Admitted {
  std::vector<hll::Command> commands;
  /// The place of the reply that stands for the command.
  std::size_t own = 0;

  /// From MULTI, the command, its EXPIRE, and EXEC.
  [[nodiscard]] bool is_transaction() const { return commands.size() == 4; }
};

/// The command's own reply, from the four replies to such a transaction.
hll::Reply reply_from_transaction(std::span<hll::Reply> replies);

/// What one check may do on such a server, and what must be undone when it ends.
class Visit {
 public:
  /// Without a room, the rule is lifted.
  Visit(std::string prefix, std::shared_ptr<Room> room, SafetyLimits limits = {})
      : prefix_(std::move(prefix)), room_(std::move(room)), limits_(limits) {}

  /// Wherever the link is cut among the commands that it gives, no key is left without an expiry.
  /// `sender` tells the connections apart. Throws Untestable.
  Admitted admit(hll::Command command, std::uint64_t sparse_limit, const void* sender);

  [[nodiscard]] const std::string& prefix() const { return prefix_; }
  [[nodiscard]] Room* room() const { return room_.get(); }

  std::set<std::string> keys;
  std::set<hll::Command> undoing;

 private:
  Admitted with_expiry(hll::Command write, const void* sender);

  std::string prefix_;
  std::shared_ptr<Room> room_;
  SafetyLimits limits_;
  /// For each key, the connections that have made sure that it exists with an expiry. What another
  /// connection sent may not have arrived.
  std::map<std::string, std::set<const void*>> made_by_;
};

}  // namespace hllcheck
