#include "conformance/laws/id_shapes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/generate/random.hpp"

namespace hllcheck::conformance {
namespace {

template <std::string (*kId)(std::uint64_t)>
void append_each(Step& step, std::uint64_t first, std::uint64_t last) {
  for (std::uint64_t number = first; number <= last; ++number) {
    step.emplace_back(kId(number));
  }
}

std::string uuid_of(std::uint64_t high, unsigned version, std::uint64_t low) {
  return fmt::format("{:08x}-{:04x}-{}{:03x}-{:04x}-{:012x}", high >> 32U, high >> 16U & 0xffffU,
                     version, high & 0xfffU, 0x8000U | low >> 50U, low & 0xffffffffffffU);
}

std::string random_uuid(std::uint64_t number) {
  Random random(0, number);
  const std::uint64_t high = random.bits();
  return uuid_of(high, 4, random.bits());
}

// From one machine, only the first digits move.
std::string uuid_by_time(std::uint64_t number) {
  return uuid_of(number << 32U | 0x5c1e01ef, 1, 0x1d2c0242ac120002);
}

std::string mail_address(std::uint64_t number) {
  return fmt::format("u{:010}@customers.example.com", number);
}

std::string ip_address(std::uint64_t number) {
  return fmt::format("{}.{}.{}.{}", number >> 24U & 255U, number >> 16U & 255U, number >> 8U & 255U,
                     number & 255U);
}

std::string little_endian_id(std::uint64_t number) {
  std::string bytes(8, '\0');
  std::generate(bytes.begin(), bytes.end(),
                [&] { return static_cast<char>(std::exchange(number, number >> 8U)); });
  return bytes;
}

std::string big_endian_id(std::uint64_t number) {
  const std::string bytes = little_endian_id(number);
  return {bytes.rend() - 4, bytes.rend()};
}

void append_counters(Step& step, std::uint64_t first, std::uint64_t last) {
  step.push_back(Argument::numbers("", first, last));
}

void append_urls(Step& step, std::uint64_t first, std::uint64_t last) {
  step.push_back(Argument::numbers(
      "https://shop.example.com/catalogue/garden/furniture/outdoor/tables/folding?page=1&item=",
      first, last));
}

constexpr auto kIdShapes = std::to_array<IdShape>({
    {"counters", append_counters},
    {"URLs with a long common prefix", append_urls},
    {"random UUIDs", append_each<random_uuid>},
    {"time-based UUIDs", append_each<uuid_by_time>},
    {"email addresses", append_each<mail_address>},
    {"IP addresses", append_each<ip_address>},
    {"little-endian 64-bit counters", append_each<little_endian_id>},
    {"big-endian 32-bit counters", append_each<big_endian_id>},
});

}  // namespace

std::span<const IdShape> id_shapes() { return kIdShapes; }

}  // namespace hllcheck::conformance
