// Keeps what hllcheck sends to someone's server within the memory that the server has to spare.
#pragma once

#include <functional>

#include "harness/system/waiting.hpp"
#include "hll/reply.hpp"

namespace hllcheck {

/// The most that a command adds to a server's memory: its words, a dense value, and its reply.
std::uint64_t memory_needed(const hll::Command& command);

/// For one thread at a time.
class Room {
 public:
  /// `info` gives the text of INFO. Throws CheckError if there is too little room to begin.
  Room(std::string server, const std::string& info);

  /// Whether so much more is known to fit. It then counts as taken.
  bool take(std::uint64_t bytes);
  /// The same from a new INFO, once all that was sent is answered. Throws CheckError if it does not
  /// fit, or if the server has evicted a key since the beginning.
  void measure_and_take(const std::string& info, std::uint64_t bytes);

 private:
  std::string server_;
  std::optional<std::uint64_t> evicted_keys_;
  std::uint64_t left_ = 0;
  /// Other clients write too.
  Deadline is_stale_at_;
};

}  // namespace hllcheck
