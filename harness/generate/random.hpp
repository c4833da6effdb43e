// Seeded chance that is the same with every compiler and standard library.
//
// Draw twice in one expression only inside braces: elsewhere compilers differ in the order.
#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>

#include "harness/base/containers.hpp"

namespace hllcheck::harness {

/// SplitMix64.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  /// One of many independent streams of a seed.
  Random(std::uint64_t seed, std::uint64_t stream)
      : state_(Random(Random(seed).bits() + stream).bits()) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30U) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27U) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31U;
  }

  /// From 0 to `bound` - 1; 0 if there is no such number.
  std::uint64_t below(std::uint64_t bound) { return bound == 0 ? 0 : bits() % bound; }
  std::uint64_t between(std::uint64_t low, std::uint64_t high) {
    return low + below(high - low + 1);
  }
  bool one_in(std::uint64_t chances) { return below(chances) == 0; }

  /// From 1 to `most`, with each power of two as likely as any other.
  std::uint64_t scaled(std::uint64_t most) {
    const std::uint64_t low = std::uint64_t{1}
                              << below(static_cast<unsigned>(std::bit_width(most)));
    return between(low, std::min(most, low + (low - 1)));
  }

  /// Within `reach` of `centre`, and from 0 to `most`.
  std::uint64_t near(std::uint64_t centre, std::uint64_t reach, std::uint64_t most) {
    return std::min(between(centre - std::min(centre, reach), centre + reach), most);
  }

  template <typename Choices>
  auto pick(const Choices& choices) {
    return *std::next(std::begin(choices), static_cast<std::ptrdiff_t>(below(std::size(choices))));
  }
  template <typename Choice>
  Choice pick(std::initializer_list<Choice> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::string bytes(std::size_t length) {
    std::string drawn(length, '\0');
    for (char& byte : drawn) {
      byte = static_cast<char>(bits());
    }
    return drawn;
  }

 private:
  std::uint64_t state_;
};

}  // namespace hllcheck::harness
