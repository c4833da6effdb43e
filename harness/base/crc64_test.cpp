#include "harness/base/crc64.hpp"

#include <gtest/gtest.h>

namespace hllcheck::harness {
namespace {

TEST(Crc64, ItGivesRedissCheckValueHoweverTheBytesAreSplit) {
  constexpr std::uint64_t kCheck = 0xe9c6d914c4b8d9ca;
  const std::string bytes = "123456789";
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    EXPECT_EQ(crc64(bytes.substr(cut), crc64(bytes.substr(0, cut))), kCheck) << cut;
  }
  EXPECT_EQ(little_endian(with_checksum(bytes).substr(bytes.size())), kCheck);
}

}  // namespace
}  // namespace hllcheck::harness
