#include "conformance/data/server/headroom.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// A connection's own buffers may grow by this much.
constexpr std::uint64_t kConnectionReserve = 24 << 10;
constexpr std::uint64_t kLittleInFlight = 64 << 10;

}  // namespace

void Headroom::measure(std::string_view info) {
  room_ = free_memory_in(info);
  evictions_.update(info);
  spent_ = 0;
  fresh_until_ = after(Duration(250));
}

bool Headroom::is_stale() const {
  // Where the limit is not known, an eviction is the only sign of it.
  return room_ ? spent_ > allowance() / 2 || Clock::now() > fresh_until_
               : evictions_.is_reported() && spent_ > 0;
}

// Only a quarter is taken, since other clients need room too, and allocations are rounded up.
std::uint64_t Headroom::allowance() const {
  if (!has_limit()) {
    return room_ ? ~std::uint64_t{0} : kLittleInFlight;
  }
  const std::uint64_t share = (*room_->bytes - std::min(*room_->bytes, kConnectionReserve)) / 4;
  return room_->evicts && !is_exempt_ ? share : std::max(share, kLittleInFlight);
}

std::optional<std::string> Headroom::spend(std::uint64_t bytes) {
  constexpr const char* kWayOut = "Read a backup or a replica of it, or raise its maxmemory";
  spent_ += bytes;
  if (evictions_.since_first() > 0) {
    return fmt::format("it evicted {} meanwhile, and reading on could make it evict more. {}",
                       counted(evictions_.since_first(), "key"), kWayOut);
  }
  if (has_limit() && room_->evicts && !is_exempt_ && bytes + kConnectionReserve > *room_->bytes) {
    return fmt::format(
        "it has only {} of room under maxmemory, so reading could make it evict keys. {}",
        counted(*room_->bytes, "byte"), kWayOut);
  }
  return std::nullopt;
}

}  // namespace hllcheck::conformance
