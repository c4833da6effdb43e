#include "conformance/data/backup/string_keys.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include "conformance/data/value/text_damage.hpp"
#include "harness/base/errors.hpp"
#include "hll/header.hpp"

namespace hllcheck {

HeldString HeldString::of(std::string bytes) {
  const std::uint64_t size = bytes.size();
  return {starts_like_a_value(bytes) ? std::move(bytes) : bytes.substr(0, hll::kHeaderSize), size};
}

bool HeldString::is_value() const { return starts_like_a_value(bytes); }

void HeldString::write(std::uint64_t offset, std::string_view patch) {
  if (patch.empty() || offset > kLongestString || offset + patch.size() > kLongestString) {
    return;
  }
  const std::uint64_t grown = std::max(size, offset + patch.size());
  const bool is_worth_holding =
      grown <= kEnoughOfAValue || is_value() || (offset == 0 && starts_like_a_value(patch));
  if (is_whole() && is_worth_holding) {
    bytes.resize(grown);
  } else if (is_whole()) {
    bytes.resize(hll::kHeaderSize);
    bytes.shrink_to_fit();
  }
  size = grown;
  if (offset < bytes.size()) {
    patch.copy(&bytes[offset], bytes.size() - offset);
  }
}

void HeldString::lose_track() {
  bytes.resize(hll::kHeaderSize);
  size = std::max<std::uint64_t>(size, hll::kHeaderSize + 1);
}

HeldString* StringKeys::find(const std::string& key) {
  Database& database = current();
  const auto found = database.find(key);
  return found == database.end() ? nullptr : &found->second;
}

void StringKeys::put(std::uint32_t database, const std::string& key, HeldString string) {
  charge(key.size() + string.bytes.size());
  databases[database][key] = std::move(string);
}

void StringKeys::charge(std::uint64_t bytes) {
  constexpr long kMostGibibytes = 4;
  constexpr std::uint64_t kOverhead = 128;
  if ((unchecked_ += bytes + kOverhead) < (16U << 20)) {
    return;
  }
  unchecked_ = 0;
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) == 0 && usage.ru_maxrss > kMostGibibytes << 20) {
    throw InputError(
        fmt::format("following the commands of {} needs more memory than the limit of {} GiB; scan "
                    "an RDB file of the same data",
                    name_, kMostGibibytes));
  }
}

}  // namespace hllcheck
