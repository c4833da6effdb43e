// Tells a leak from the growth of a server's buffers and logs.
#pragma once

#include <charconv>
#include <cstdint>

#include "harness/case/plan.hpp"

namespace hllcheck::harness {

/// Large and slow cases are not looked at.
inline bool is_cheap_to_repeat(const Plan& plan) {
  constexpr std::size_t kMostBytes = 100'000;
  std::size_t bytes = 0;
  for (const Exchange& exchange : plan.exchanges) {
    for (const std::string& word : exchange.command) {
      bytes += word.size() + 1;
    }
    bytes += hll::same_word(exchange.command[0], "PFSELFTEST") ? kMostBytes : 0;
  }
  return plan.can_be_undone && bytes <= kMostBytes;
}

/// The log of slow commands grows too, on a busy machine.
inline Plan memory_question() { return {{{{"SLOWLOG", "RESET"}}, {{"INFO", "memory"}}}}; }

/// From the last reply to that question; 0 if it does not say.
inline std::uint64_t used_memory_in(const hll::Reply& reply) {
  constexpr std::string_view kField = "used_memory:";
  std::uint64_t bytes = 0;
  if (const std::size_t at = reply.text.find(kField); at != std::string::npos) {
    std::from_chars(&reply.text[at + kField.size()], reply.text.data() + reply.text.size(), bytes);
  }
  return bytes;
}

/// The bytes that are lost each time; 0 if none. `repeat` runs a case, removes its keys, and gives
/// the memory that is then in use.
template <typename Repeat>
std::uint64_t bytes_leaked(Repeat repeat) {
  constexpr int kRepeats = 30;
  // A server trims its buffers now and then, which hides what that round has lost.
  constexpr int kMostTrims = 3;
  std::uint64_t before = repeat();
  std::uint64_t least = UINT64_MAX;
  for (int rises = 0, trims = 0; rises < kRepeats;) {
    const std::uint64_t used = repeat();
    if (used > before) {
      least = std::min(least, used - before);
      ++rises;
    } else if (used == before || ++trims > kMostTrims) {
      return 0;
    }
    before = used;
  }
  return least;
}

}  // namespace hllcheck::harness
