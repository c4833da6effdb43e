// The elements that went into a sketch, kept exactly.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <vector>

#include "harness/case/plan.hpp"
#include "harness/case/sketch_commands.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck::harness {

/// Gives the distinct elements of one case the numbers from 0 up, by their 64-bit hashes.
class ElementNumbers {
 public:
  explicit ElementNumbers(const Plan& plan) {
    std::size_t most = 0;
    for (const Exchange& exchange : plan.exchanges) {
      const hll::Command& command = exchange.command;
      most += command.size();
      for (const std::string& word : hll::same_word(command[0], kAddHash)
                                         ? std::span(command)
                                         : std::span(command).first(0)) {
        most += word.size() / kHashBytes;
      }
    }
    slots_.resize(std::bit_ceil(2 * most + 1));
  }

  std::uint32_t of(std::string_view element) {
    return number_of(std::hash<std::string_view>{}(element));
  }
  /// Raw hashes may differ in only a few bits, so they are mixed first.
  std::uint32_t of_raw_hash(std::uint64_t hash) { return number_of(Random(hash).bits()); }

 private:
  std::uint32_t number_of(std::uint64_t hash) {
    std::size_t at = hash & (slots_.size() - 1);
    while (slots_[at] != 0 && hashes_[slots_[at] - 1] != hash) {
      at = (at + 1) & (slots_.size() - 1);
    }
    if (slots_[at] == 0) {
      hashes_.push_back(hash);
      slots_[at] = static_cast<std::uint32_t>(hashes_.size());
    }
    return slots_[at] - 1;
  }

  /// Each holds a number plus one, or 0.
  std::vector<std::uint32_t> slots_;
  std::vector<std::uint64_t> hashes_;
};

class ElementSet {
 public:
  void insert(std::uint32_t number) {
    words_.resize(std::max<std::size_t>(words_.size(), number / 64 + 1));
    words_[number / 64] |= std::uint64_t{1} << (number % 64);
  }

  void insert_all(const ElementSet& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    for (std::size_t at = 0; at < other.words_.size(); ++at) {
      words_[at] |= other.words_[at];
    }
  }

  [[nodiscard]] std::uint64_t size() const {
    std::uint64_t total = 0;
    for (const std::uint64_t word : words_) {
      total += static_cast<std::uint64_t>(std::popcount(word));
    }
    return total;
  }

  /// Equal for equal sets, and 0 for the empty one.
  [[nodiscard]] std::uint64_t fingerprint() const {
    std::uint64_t print = 0;
    for (const std::uint64_t word : words_) {
      print = Random(print, word).bits();
    }
    return print;
  }

 private:
  /// The last is never 0.
  std::vector<std::uint64_t> words_;
};

}  // namespace hllcheck::harness
