#include "conformance/data/value/counting.hpp"

#include <algorithm>
#include <vector>

#include "hll/dense.hpp"
#include "hll/estimate.hpp"
#include "hll/sparse.hpp"

namespace hllcheck::conformance {
namespace {

struct ByteMeaning {
  std::uint16_t run = 0;
  std::uint8_t value = 0;
  /// 0xff if the next byte adds to the run.
  std::uint8_t takes_next = 0;
};

// Opcodes come in no order that a processor can predict, so this walk has no branch on their kind.
bool count_sparse(std::string_view body, hll::Histogram& counts) {
  static const auto kMeanings = [] {
    std::array<ByteMeaning, 256> meanings;
    for (std::size_t byte = 0; byte < meanings.size(); ++byte) {
      const hll::sparse::Opcode opcode =
          hll::sparse::opcode_at(std::string(1, static_cast<char>(byte)), 0);
      meanings[byte] = {static_cast<std::uint16_t>(opcode.run), opcode.value,
                        static_cast<std::uint8_t>(opcode.size() == 2 ? 0xff : 0)};
    }
    return meanings;
  }();
  counts = {};
  std::uint64_t total = 0;
  std::uint32_t is_operand = 0;
  for (const char one : body) {
    const auto byte = static_cast<std::uint8_t>(one);
    const ByteMeaning meaning = kMeanings[byte];
    const std::uint32_t opcode_mask = (is_operand & 1U) - 1;
    const std::uint32_t run = (meaning.run & opcode_mask) | (byte & is_operand);
    const std::uint32_t value = meaning.value & opcode_mask;
    total += run;
    counts[value] += run;
    is_operand = meaning.takes_next & opcode_mask;
  }
  return total == hll::kRegisterCount && is_operand == 0;
}

// A value that is dense for another reason than its count is mostly zeros.
void count_dense(std::string_view body, hll::Histogram& counts) {
  constexpr std::size_t kBlock = 64;
  static constexpr std::array<std::uint8_t, kBlock> kZeros{};
  const hll::Registers registers = hll::dense::decode(body);
  std::array<hll::Histogram, 4> lanes{};
  for (const std::uint8_t* block = registers.begin(); block != registers.end(); block += kBlock) {
    if (std::equal(kZeros.begin(), kZeros.end(), block)) {
      lanes[0][0] += kBlock;
      continue;
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBlock; ++i) {
      ++lanes[i % lanes.size()][block[i]];
    }
  }
  for (std::size_t value = 0; value < counts.size(); ++value) {
    counts[value] = lanes[0][value] + lanes[1][value] + lanes[2][value] + lanes[3][value];
  }
}

}  // namespace

hll::Result<hll::Header> count_registers(std::string_view value, hll::Histogram& counts) {
  const hll::Result<hll::Header> header = hll::read_header(value);
  const std::string_view body = hll::body_of(value);
  if (header && header->encoding == hll::Encoding::dense) {
    count_dense(body, counts);
  } else if (header && (body.size() > 2 * hll::kRegisterCount || !count_sparse(body, counts))) {
    return hll::sparse::check(body).value();
  }
  return header;
}

// Small sets have few histograms between them, and an estimate takes longer than all else about
// one.
std::optional<std::int64_t> remembered_estimate(const hll::Histogram& counts) {
  struct Remembered {
    hll::Histogram counts{};
    std::optional<std::int64_t> estimate;
  };
  thread_local std::vector<Remembered> memory(1024);
  std::size_t hash = 0;
  for (std::size_t value = 0; value < 12; ++value) {
    hash = hash * 37 + counts[value];
  }
  Remembered& entry = memory[hash % memory.size()];
  if (entry.counts != counts) {
    entry = {counts, hll::estimate(counts)};
  }
  return entry.estimate;
}

}  // namespace hllcheck::conformance
