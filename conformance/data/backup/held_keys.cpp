// The keys that are held in memory while an append-only file is replayed.
#include <fmt/format.h>
#include <sys/resource.h>

#include "conformance/data/backup/aof_effects.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/base/errors.hpp"
#include "hll/header.hpp"

namespace hllcheck::conformance {

bool HeldKey::is_value() const { return starts_like_a_value(bytes); }

void HeldKey::grow(std::uint64_t least) {
  if (least <= size || least > kLongestString) {
    return;
  }
  if (is_complete()) {
    bytes.resize(least <= kEnoughOfAValue || is_value() ? least : HeldKeys::kStartOfAString);
  }
  size = least;
}

void HeldKey::write(std::uint64_t offset, std::string_view patch) {
  if (patch.empty() || offset > kLongestString || offset + patch.size() > kLongestString) {
    return;
  }
  grow(offset + patch.size());
  if (offset == 0 && starts_like_a_value(patch)) {
    bytes.resize(std::max(bytes.size(), patch.size()));
  }
  if (offset < bytes.size()) {
    patch.copy(&bytes[offset], bytes.size() - offset);
  }
}

void HeldKey::lose_track() {
  bytes.resize(hll::kHeaderSize);
  size = std::max<std::uint64_t>(size, hll::kHeaderSize + 1);
}

HeldKey* HeldKeys::find(const std::string& key) {
  Database& database = current();
  const auto found = database.find(key);
  return found == database.end() ? nullptr : &found->second;
}

HeldKey HeldKeys::string_of(std::string_view bytes) const {
  return {std::string(starts_like_a_value(bytes) ? bytes : bytes.substr(0, most_of_other_strings_)),
          bytes.size()};
}

void HeldKeys::put(std::uint32_t database, const std::string& key, HeldKey held) {
  charge(key.size() + held.bytes.size());
  databases[database][key] = std::move(held);
  if (!by_slot_.empty()) {
    by_slot_[slot_of(key)].insert(key);
  }
}

// A migration removes thousands of slots one by one, so the first removal sorts the keys by slot.
void HeldKeys::remove(const SlotSet& slots) {
  if (by_slot_.empty()) {
    by_slot_.resize(kSlots);
    for (const auto& [number, database] : databases) {
      for (const auto& [key, held] : database) {
        by_slot_[slot_of(key)].insert(key);
      }
    }
  }
  for (std::size_t slot = 0; slot < kSlots; ++slot) {
    if (!slots[slot]) {
      continue;
    }
    for (const std::string& key : std::exchange(by_slot_[slot], {})) {
      for (auto& [number, database] : databases) {
        database.erase(key);
      }
    }
  }
}

void HeldKeys::charge(std::uint64_t bytes) {
  constexpr long kMostGibibytes = 4;
  constexpr std::uint64_t kOverhead = 128;
  if ((unchecked_ += bytes + kOverhead) < (16U << 20)) {
    return;
  }
  unchecked_ = 0;
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > kMostGibibytes << 20) {
    throw InputError(
        fmt::format("replaying the commands in {} needs more memory than hllcheck's limit of {} "
                    "GiB. Use an RDB file of the same data instead",
                    name_, kMostGibibytes));
  }
}

}  // namespace hllcheck::conformance
