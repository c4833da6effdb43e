// Keeps what hllcheck sends to someone's server within the memory that the server has to spare.
#pragma once

#include <functional>
#include <mutex>

#include "harness/system/waiting.hpp"
#include "hll/reply.hpp"

namespace hllcheck {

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

 private:
  std::mutex mutex_;
  std::string server_;
  std::function<std::string()> info_;
  std::optional<std::uint64_t> evicted_keys_;
  std::uint64_t left_ = 0;
  /// Other clients write too.
  Deadline is_stale_at_;
};

}  // namespace hllcheck
