#include "harness/net/memory_room.hpp"

#include <algorithm>

#include "harness/net/info.hpp"

namespace hllcheck {

std::optional<MemoryRoom> memory_room_in(std::string_view info) {
  const std::optional<std::uint64_t> used = info_number(info, "used_memory");
  const std::optional<std::uint64_t> limit = info_number(info, "maxmemory");
  if (!used || !limit) {
    return std::nullopt;
  }
  MemoryRoom room{.evicts = info_field(info, "maxmemory_policy") != "noeviction",
                  .evicted_keys = info_number(info, "evicted_keys").value_or(0)};
  if (*limit > 0) {
    const std::uint64_t exempt = info_number(info, "mem_not_counted_for_evict").value_or(0);
    room.bytes = *limit - std::min(*limit, *used - std::min(*used, exempt));
  }
  return room;
}

}  // namespace hllcheck
