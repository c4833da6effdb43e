#include "hll/header.hpp"

#include <algorithm>

#include "hll/little_endian.hpp"

namespace hll {
namespace {

constexpr std::size_t kEncodingOffset = 4;
constexpr std::size_t kReservedOffset = 5;
constexpr std::size_t kCacheOffset = 8;
constexpr std::size_t kCacheSize = 8;
constexpr std::uint64_t kStaleBit = std::uint64_t{1} << 63;

}  // namespace

std::string_view name(Encoding encoding) {
  return encoding == Encoding::dense ? "dense" : "sparse";
}

Result<Header> read_header(std::string_view value) {
  for (std::size_t i = 0; i < std::min(kMagic.size(), value.size()); ++i) {
    if (value[i] != kMagic[i]) {
      return Error{Damage::bad_magic, i};
    }
  }
  if (value.size() < kHeaderSize) {
    return Error{Damage::too_short, value.size()};
  }
  Header header;
  header.encoding = static_cast<Encoding>(value[kEncodingOffset]);
  if (header.encoding != Encoding::dense && header.encoding != Encoding::sparse) {
    return Error{Damage::bad_encoding, kEncodingOffset};
  }
  if (header.encoding == Encoding::dense && value.size() != kDenseSize) {
    return Error{Damage::bad_dense_length, std::min(value.size(), kDenseSize)};
  }
  std::copy_n(&value[kReservedOffset], header.reserved.size(), header.reserved.begin());
  const std::uint64_t cache = detail::read_little_endian(value.substr(kCacheOffset, kCacheSize));
  header.cached_count = cache & ~kStaleBit;
  header.stale = (cache & kStaleBit) != 0;
  return header;
}

void write_header(const Header& header, std::string& value) {
  value.resize(std::max(value.size(), kHeaderSize));
  std::copy(kMagic.begin(), kMagic.end(), value.begin());
  value[kEncodingOffset] = static_cast<char>(header.encoding);
  std::copy(header.reserved.begin(), header.reserved.end(), &value[kReservedOffset]);
  const std::uint64_t cache = (header.cached_count & ~kStaleBit) | (header.stale ? kStaleBit : 0);
  detail::write_little_endian(cache, {&value[kCacheOffset], kCacheSize});
}

std::string_view body_of(std::string_view value) {
  return value.substr(std::min(value.size(), kHeaderSize));
}

}  // namespace hll
