// How much may be in flight to one server. Its clients' buffers count against maxmemory, so even
// reading can make it evict keys.
#pragma once

#include <string>

#include "harness/net/free_memory.hpp"
#include "harness/system/waiting.hpp"

namespace hllcheck::conformance {

class Headroom {
 public:
  /// From the text of INFO. Until that tells the room, little is allowed.
  void measure(std::string_view info);
  /// For a replica that leaves eviction to its primary.
  void exempt() { is_exempt_ = true; }

  [[nodiscard]] bool is_known() const { return room_.has_value(); }
  [[nodiscard]] bool has_limit() const { return room_ && room_->bytes; }
  /// Whether it must be measured again before more is sent.
  [[nodiscard]] bool is_stale() const;
  /// The bytes that the commands of one round trip, and their replies, should take.
  [[nodiscard]] std::uint64_t allowance() const;

  /// Accounts for one round trip. Gives the reason if it must not be made.
  std::optional<std::string> spend(std::uint64_t bytes);

 private:
  std::optional<FreeMemory> room_;
  Deadline fresh_until_;
  std::uint64_t spent_ = 0;
  EvictionCount evictions_;
  bool is_exempt_ = false;
};

}  // namespace hllcheck::conformance
