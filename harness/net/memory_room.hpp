// How much a server can still take before it evicts a key or refuses a write.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace hllcheck {

struct MemoryRoom {
  /// Bytes left under maxmemory; nothing if there is no limit. Clients' buffers count too.
  std::optional<std::uint64_t> bytes;
  /// At the limit it evicts keys. Otherwise it refuses writes, those of other clients too.
  bool evicts = false;
  /// Since it started.
  std::uint64_t evicted_keys = 0;
};

/// From the text of INFO, with its sections "memory" and "stats". Nothing if that does not tell.
std::optional<MemoryRoom> memory_room_in(std::string_view info);

}  // namespace hllcheck
