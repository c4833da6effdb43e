#include "harness/net/free_memory.hpp"

#include <algorithm>

#include "harness/net/info.hpp"

namespace hllcheck::harness {

std::optional<FreeMemory> free_memory_in(std::string_view info) {
  const std::optional<std::uint64_t> used = info_number(info, "used_memory");
  const std::optional<std::uint64_t> limit = info_number(info, "maxmemory");
  if (!used || !limit) {
    return std::nullopt;
  }
  FreeMemory room{.evicts = info_field(info, "maxmemory_policy") != "noeviction"};
  if (*limit > 0) {
    const std::uint64_t exempt = info_number(info, "mem_not_counted_for_evict").value_or(0);
    room.bytes = *limit - std::min(*limit, *used - std::min(*used, exempt));
  }
  return room;
}

// The server's counter falls when it restarts, or at CONFIG RESETSTAT.
void EvictionCount::update(std::string_view info) {
  if (const std::optional<std::uint64_t> now = info_number(info, "evicted_keys")) {
    since_first_ += *now - std::min(*now, last_.value_or(*now));
    last_ = now;
  }
}

}  // namespace hllcheck::harness
