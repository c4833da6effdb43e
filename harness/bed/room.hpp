// Keeps what hllcheck sends to someone's server within the memory that the server has to spare.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "harness/net/memory_room.hpp"
#include "harness/system/waiting.hpp"
#include "hll/reply.hpp"

namespace hllcheck {

/// What may be in flight to a server that does not tell its maxmemory, such as a proxy.
inline constexpr std::uint64_t kMemoryAssumedFree = 256U << 10U;

/// The most that a command adds to a server's memory: its words, a dense value, and its reply.
std::uint64_t memory_needed(const hll::Command& command);

/// Shared by all clients of one server, on any thread.
class Room {
 public:
  /// `info` gives the text of INFO. Throws CheckError if there is too little room to begin.
  Room(std::string server, std::function<std::string()> info);

  /// Whether so much more is known to fit. It then counts as taken.
  bool take(std::uint64_t bytes);
  /// The same from a new INFO, once all that was sent is answered. Throws CheckError if it does not
  /// fit, or if the server has evicted a key since the beginning.
  void measure_and_take(std::uint64_t bytes);
  /// Where the limit is not known, an eviction is the only sign of it. So this is called after each
  /// round trip, and throws CheckError at the first.
  void watch_for_evictions();

  /// Whether the server tells its maxmemory.
  [[nodiscard]] bool is_known() const { return is_known_; }

 private:
  /// Gives the text of INFO. Throws CheckError if a key has been evicted, now or earlier.
  std::string read_info();

  std::mutex mutex_;
  std::string server_;
  std::function<std::string()> info_;
  std::atomic<bool> is_known_{false};
  EvictionCount evictions_;
  std::uint64_t left_ = 0;
  /// Other clients write too.
  Deadline is_stale_at_;
};

}  // namespace hllcheck
