#include "harness/generate/text_elements.hpp"

#include "harness/base/text.hpp"
#include "hll/hash.hpp"

namespace hllcheck::harness {
namespace {

// MurmurHash64A takes in a word as state = (state ^ scrambled(word)) * kMurmurFactor.
constexpr std::uint64_t kMurmurFactor = 0xc6a4a7935bd1e995;
constexpr std::uint64_t kMurmurInverse = 0x5f7a0ea7e59b19bd;
constexpr std::uint64_t kMurmurSeed = 0xadc83b19;
static_assert(kMurmurFactor * kMurmurInverse == 1);

constexpr std::uint64_t xor_shifted(std::uint64_t word) { return word ^ word >> 47U; }
constexpr std::uint64_t scrambled(std::uint64_t word, std::uint64_t factor) {
  return xor_shifted(word * factor) * factor;
}

bool is_all_visible(std::uint64_t word) {
  constexpr std::uint64_t kEach = 0x0101010101010101;
  constexpr std::uint64_t kTops = 0x80 * kEach;
  // A byte's top bit is clear, is set by adding 0x80 - '!', and is not by adding 0x80 - 0x7f.
  return ((word | (word + kEach) | ~(word + (0x80 - '!') * kEach)) & kTops) == 0;
}

// One of 2^32 words of the letters a to p.
std::uint64_t letters_for(std::uint64_t number) {
  number = (number | number << 16U) & 0x0000ffff0000ffff;
  number = (number | number << 8U) & 0x00ff00ff00ff00ff;
  return ((number | number << 4U) & 0x0f0f0f0f0f0f0f0f) + 0x6161616161616161;
}

}  // namespace

bool is_text(std::string_view element) { return printable(element) == element; }

// The hash can be run backwards, so each first half has one second half. About one in 3,000 of
// those is visible text. Trying whole elements would take 2^64 tries for the highest rank.
std::string text_with_hash(std::uint64_t wanted) {
  constexpr std::size_t kLength = 16;
  const std::uint64_t start = kMurmurSeed ^ kLength * kMurmurFactor;
  const std::uint64_t end = xor_shifted(xor_shifted(wanted) * kMurmurInverse) * kMurmurInverse;
  for (std::uint64_t number = 0;; ++number) {
    const std::uint64_t first = letters_for(number);
    const std::uint64_t middle = (start ^ scrambled(first, kMurmurFactor)) * kMurmurFactor;
    if (const std::uint64_t second = scrambled(middle ^ end, kMurmurInverse);
        is_all_visible(second)) {
      std::string text;
      for (std::size_t byte = 0; byte < kLength; ++byte) {
        text += static_cast<char>((byte < 8 ? first : second) >> (8 * (byte % 8)));
      }
      return text;
    }
  }
}

Case with_text_elements(Case whole) {
  for (Step& step : whole.steps) {
    if (step.size() < 3 || !hll::same_word(step[0].bytes(), "PFADD")) {
      continue;
    }
    Step rewritten{step[0], step[1]};
    for (const Argument& argument : std::span(step).subspan(2)) {
      const Extent extent = extent_of(argument);
      if (argument.series ? argument.series->rank == 0 : extent.bytes != 8) {
        rewritten.push_back(argument);
        continue;
      }
      for (const std::string& element : expand({argument})) {
        rewritten.emplace_back(is_text(element) ? element : text_with_hash(hll::hash(element)));
      }
    }
    step = std::move(rewritten);
  }
  return whole;
}

}  // namespace hllcheck::harness
