#include "harness/bed/room.hpp"

#include <fmt/core.h>

#include <bit>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {
namespace {

constexpr std::uint64_t kRoomToBegin = 2U << 20U;

// A few more keys may make a database double its table of keys, or that of expiries.
std::uint64_t growth_of_tables(std::string_view info) {
  constexpr std::uint64_t kMostOwnKeys = 4096;
  std::uint64_t bytes = 0;
  for (const std::string_view line : lines_of(info)) {
    for (const std::string_view field : {":keys=", ",expires="}) {
      if (const std::size_t at = line.find(field);
          line.starts_with("db") && at != std::string_view::npos) {
        const std::uint64_t keys =
            std::min(std::strtoull(&line[at + field.size()], nullptr, 10), 1ULL << 40U);
        const std::uint64_t slots = std::bit_ceil(keys + kMostOwnKeys);
        bytes += slots > std::bit_ceil(keys) ? slots * sizeof(void*) : 0;
      }
    }
  }
  return bytes;
}

}  // namespace

std::uint64_t memory_needed(const hll::Command& command) {
  std::uint64_t bytes = 32U << 10U;
  for (const std::string& word : command) {
    bytes += 3 * word.size() + 64;
  }
  return bytes;
}

Room::Room(std::string server, std::function<std::string()> info)
    : server_(std::move(server)), info_(std::move(info)) {
  measure_and_take(kRoomToBegin);
}

bool Room::take(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const bool fits = bytes <= left_ && Clock::now() < is_stale_at_;
  left_ -= fits ? bytes : 0;
  return fits;
}

std::string Room::read_info() {
  std::string info = evictions_.since_first() == 0 ? info_() : "";
  if (evictions_.update(info); evictions_.since_first() > 0) {
    left_ = 0;
    throw CheckError(server_ + " has begun to evict keys, so nothing more is written to it");
  }
  return info;
}

void Room::watch_for_evictions() {
  if (!is_known_) {
    const std::lock_guard lock(mutex_);
    read_info();
  }
}

void Room::measure_and_take(std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  const std::string info = read_info();
  const std::optional<MemoryRoom> room = memory_room_in(info);
  is_known_ = room.has_value();
  is_stale_at_ = after(Duration(200));
  if (!room || !room->bytes) {
    left_ = room ? ~std::uint64_t{0} : kMemoryAssumedFree - std::min(bytes, kMemoryAssumedFree);
    return;
  }
  // The other half is for its own clients.
  left_ = (*room->bytes - std::min(*room->bytes, growth_of_tables(info))) / 2;
  if (left_ < bytes) {
    throw CheckError(
        fmt::format("{} has too little room under its maxmemory, and would {}. Test a server with "
                    "more room, or raise the limit by {} MiB",
                    server_, room->evicts ? "evict your keys" : "refuse your clients' writes",
                    1 + ((2 * bytes + growth_of_tables(info)) >> 20U)));
  }
  left_ -= bytes;
}

}  // namespace hllcheck
