#include "conformance/data/value/slots.hpp"

#include <cstdint>
#include <vector>

namespace hllcheck::conformance {

// CRC-16 (XMODEM) of the key, or of what its first braces enclose.
std::size_t slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  if (const std::size_t close = key.find('}', open);
      close != std::string_view::npos && close > open + 1) {
    key = key.substr(open + 1, close - open - 1);
  }
  unsigned sum = 0;
  for (const char byte : key) {
    sum ^= static_cast<unsigned>(static_cast<std::uint8_t>(byte)) << 8U;
    for (int bit = 0; bit < 8; ++bit) {
      sum = (sum << 1U ^ ((sum & 0x8000U) != 0 ? 0x1021U : 0)) & 0xffffU;
    }
  }
  return sum % kSlots;
}

const std::string& tag_for_slot(std::size_t slot) {
  static const std::vector<std::string> kTags = [] {
    std::vector<std::string> tags(kSlots);
    for (std::size_t number = 0, left = kSlots; left > 0; ++number) {
      if (std::string& tag = tags[slot_of(std::to_string(number))]; tag.empty()) {
        tag = "{" + std::to_string(number) + "}";
        --left;
      }
    }
    return tags;
  }();
  return kTags.at(slot);
}

}  // namespace hllcheck::conformance
