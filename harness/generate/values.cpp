#include "harness/generate/values.hpp"

#include <cmath>

namespace hllcheck::harness {
namespace {

using hll::kRegisterCount;

// No run is longer than `left`. A VAL often holds `common`, so that neighbours can join.
Opcode random_opcode(Random& random, std::uint64_t left, std::uint8_t common) {
  const auto fitted = [left](std::uint64_t run) {
    return static_cast<std::uint32_t>(std::min(run, left));
  };
  if (random.below(5) < 3) {
    const std::uint8_t value =
        random.one_in(3) ? random_rank(random, hll::sparse::kMaxValue) : common;
    return {OpcodeKind::val, value, fitted(random.pick({1U, 1U, 1U, 2U, 2U, 3U, 4U}))};
  }
  const std::uint32_t run =
      fitted(random.one_in(2) ? random.between(1, 3) : random.pick(kEdgeRuns));
  return random.one_in(5) ? Opcode{OpcodeKind::xzero, 0, run} : opcode_for(0, run);
}

void fill_with_runs(Random& random, hll::Registers& registers, std::uint8_t top) {
  for (std::uint64_t runs = random.scaled(64); runs > 0; --runs) {
    const std::size_t start = random_index(random);
    const std::size_t length =
        std::min<std::size_t>(random.pick(kEdgeRuns), kRegisterCount - start);
    std::fill_n(&registers[start], length, random_rank(random, top));
  }
}

std::string damaged_header(Random& random) {
  std::string value = random_valid_value(random);
  switch (random.below(5)) {
    case 0:
      return value.substr(0, random.below(hll::kHeaderSize));
    case 1: {
      const std::size_t at = random.below(hll::kMagic.size());
      value[at] = static_cast<char>(value[at] ^ (1 << random.below(8)));
      return value;
    }
    case 2:
      value[hll::kMagic.size()] = static_cast<char>(random.one_in(2) ? 2 : random.between(2, 255));
      return value;
    case 3:
      value[hll::kMagic.size()] = 0;
      value.resize(random.pick({hll::kHeaderSize, hll::kDenseSize - 1, hll::kDenseSize + 1,
                                hll::kDenseSize + (1U << 16U), random.scaled(20000) + 16}));
      return value;
    default:
      return random.one_in(2) ? std::to_string(random.scaled(~std::uint64_t{0} >> 1U))
                              : random.bytes(random.below(64));
  }
}

Opcodes damaged_opcodes(Random& random) {
  Opcodes opcodes = random_opcodes(random, random.scaled(24));
  const auto anywhere = opcodes.begin() + static_cast<std::ptrdiff_t>(random.below(opcodes.size()));
  const std::uint8_t value = random_rank(random, 2);
  switch (random.below(7)) {
    case 0:
      opcodes.erase(anywhere, opcodes.end());
      break;
    case 1:
      opcodes.erase(anywhere);
      break;
    case 2:
      opcodes.insert(anywhere, random_opcode(random, kRegisterCount, value));
      break;
    case 3:  // off by a register or two
      anywhere->run = anywhere->run > 1 ? anywhere->run - 1 : 2;
      break;
    case 4:  // a total that a 16-bit number takes for the right one, or for a negative one
      pad_with_zeros(opcodes, kRegisterCount + random.pick({1U << 14U, 1U << 15U, 1U << 16U}));
      opcodes.insert(opcodes.end(), random.below(2), {OpcodeKind::val, value, 1});
      break;
    default:
      for (std::uint64_t surplus = random.scaled(4); surplus > 0; --surplus) {
        opcodes.push_back(random_opcode(random, kRegisterCount, value));
      }
  }
  return opcodes;
}

// The last XZERO loses its second byte. In half of the cases, the runs still total 16,384.
std::string cut_value(Random& random) {
  const auto high = static_cast<std::uint32_t>(random.pick({0UL, 1UL, random.below(64)}));
  const std::uint32_t run = high * 256 + 1;
  Opcodes opcodes{{OpcodeKind::val, random_rank(random, hll::sparse::kMaxValue), 2}};
  pad_with_zeros(opcodes, kRegisterCount - run + random.pick({1U, 1U, 0U, 2U}) - 1);
  opcodes.push_back({OpcodeKind::xzero, 0, run});
  const std::string value = sparse_value(opcodes);
  return value.substr(0, value.size() - 1);
}

}  // namespace

std::string sparse_value(std::span<const Opcode> opcodes, hll::Header header) {
  header.encoding = hll::Encoding::sparse;
  std::string value;
  hll::write_header(header, value);
  return value + hll::sparse::spell(opcodes);
}

std::string dense_value(const hll::Registers& registers, hll::Header header) {
  header.encoding = hll::Encoding::dense;
  return hll::serialize({header, registers});
}

hll::Registers all_registers_at(std::uint8_t value) {
  hll::Registers registers;
  registers.fill(value);
  return registers;
}

std::uint64_t total_of(std::span<const Opcode> opcodes) {
  std::uint64_t total = 0;
  for (const Opcode& opcode : opcodes) {
    total += opcode.run;
  }
  return total;
}

void pad_with_zeros(Opcodes& opcodes, std::uint64_t total) {
  for (std::uint64_t have = total_of(opcodes); have < total; have += opcodes.back().run) {
    const auto run = static_cast<std::uint32_t>(std::min(total - have, kRegisterCount));
    opcodes.push_back(opcode_for(0, run));
  }
}

Argument repeated_opcode(Opcode opcode, std::uint64_t repeat, const Opcodes& tail) {
  Argument value(sparse_value({}));
  value.pieces.push_back({hll::sparse::spell({&opcode, 1}), repeat});
  if (!tail.empty()) {
    value.pieces.push_back({hll::sparse::spell(tail)});
  }
  return value;
}

hll::Header random_header(Random& random) {
  hll::Header header;
  if (random.one_in(5)) {
    for (std::uint8_t& byte : header.reserved) {
      byte = static_cast<std::uint8_t>(random.bits());
    }
  }
  if (random.one_in(3)) {
    header.cached_count = random.scaled(~std::uint64_t{0} >> 1U) - 1;
    header.stale = random.one_in(2);
  }
  return header;
}

std::uint8_t random_rank(Random& random, std::uint8_t top) {
  const std::uint64_t rank =
      random.pick({random.between(1, 3), random.between(1, 3), random.between(1, 6),
                   random.between(1, top), random.pick({31UL, 32UL, 33UL, top - 1UL, top + 0UL})});
  return static_cast<std::uint8_t>(std::clamp<std::uint64_t>(rank, 1, top));
}

std::size_t random_index(Random& random) {
  return random.pick({random.scaled(128) - 1, kRegisterCount - random.scaled(128),
                      random.near(random.scaled(64) * 256, 1, kLastRegister),
                      random.below(kRegisterCount), random.below(kRegisterCount)});
}

Opcodes random_opcodes(Random& random, std::size_t count) {
  const std::uint8_t common = random_rank(random, hll::sparse::kMaxValue);
  Opcodes opcodes;
  std::uint64_t left = kRegisterCount;
  while (opcodes.size() < count && left > 0) {
    const std::uint64_t share = std::max<std::uint64_t>(2 * left / (count - opcodes.size()), 1);
    opcodes.push_back(random_opcode(random, std::min(share, left), common));
    left -= opcodes.back().run;
  }
  pad_with_zeros(opcodes);
  // The padding may stand anywhere, so that the last registers are as busy as the first.
  const std::uint64_t turn = random.pick({0UL, opcodes.size() - 1, random.below(opcodes.size())});
  std::rotate(opcodes.begin(), opcodes.begin() + static_cast<std::ptrdiff_t>(turn), opcodes.end());
  return opcodes;
}

hll::Registers registers_of_magnitude(Random& random, double magnitude) {
  // A register is at most k with probability exp(-elements per register / 2^k). Drawing from a
  // table of quantiles is far quicker than a search, at the price of the rarest ranks.
  constexpr std::size_t kQuantiles = 4096;
  std::array<std::uint8_t, kQuantiles> ranks{};
  std::size_t filled = 0;
  for (std::uint8_t rank = 0; rank <= hll::kMaxRank; ++rank) {
    const double at_most = rank == hll::kMaxRank ? 1 : std::exp(-std::exp2(magnitude - 14 - rank));
    while (filled < static_cast<std::size_t>(at_most * kQuantiles)) {
      ranks[filled++] = rank;
    }
  }
  hll::Registers registers;
  for (std::uint8_t& value : registers) {
    value = ranks[random.bits() % kQuantiles];
  }
  return registers;
}

hll::Registers random_registers(Random& random, std::uint8_t top) {
  hll::Registers registers{};
  switch (random.below(6)) {
    case 0:
      for (std::uint64_t count = random.scaled(200); count > 0; --count) {
        const std::size_t index = random_index(random);
        registers[index] = random_rank(random, top);
      }
      break;
    case 1:
      fill_with_runs(random, registers, top);
      break;
    case 2:
      registers.fill(static_cast<std::uint8_t>(random.between(1, top)));
      fill_with_runs(random, registers, top);
      break;
    case 3: {
      const std::uint64_t low = random.one_in(2) ? 0 : random.below(top);
      for (std::uint8_t& value : registers) {
        value = static_cast<std::uint8_t>(low + ((random.bits() >> 32U) * (top + 1 - low) >> 32U));
      }
      break;
    }
    default:
      registers = registers_of_magnitude(
          random, static_cast<double>(random.below(random.one_in(2) ? 2400 : 6700)) / 100);
      for (std::uint8_t& value : registers) {
        value = std::min(value, top);
      }
  }
  return registers;
}

std::string random_sparse_value(Random& random) {
  const hll::Header header = random_header(random);
  const std::uint64_t most = random.one_in(12) ? 4000 : 64;
  return sparse_value(random_opcodes(random, random.scaled(most)), header);
}

std::string random_valid_value(Random& random) {
  if (!random.one_in(3)) {
    return random_sparse_value(random);
  }
  const hll::Header header = random_header(random);
  return dense_value(random_registers(random), header);
}

std::string random_malformed_value(Random& random) {
  const hll::Header header = random_header(random);
  switch (random.below(10)) {
    case 0:
    case 1:
      return damaged_header(random);
    case 2:
      return dense_value(random_registers(random, hll::kMaxRegister), header);
    case 3:
      return cut_value(random);
    case 4:
      return sparse_value({}, header) + random.bytes(random.scaled(32) - 1);
    default:
      return sparse_value(damaged_opcodes(random), header);
  }
}

std::vector<std::size_t> opcode_edges(std::string_view value) {
  std::vector<std::size_t> edges{0, kLastRegister};
  if (value.size() == hll::kDenseSize) {
    return edges;
  }
  std::size_t index = 0;
  for (const Opcode& opcode : hll::sparse::opcodes(hll::body_of(value).substr(0, 1U << 15U))) {
    // 64 and 65 from either end is where a part changes from ZERO to XZERO.
    for (const std::uint32_t into : {0U, 1U, 64U, 65U}) {
      if (into < opcode.run && index + opcode.run <= kRegisterCount) {
        edges.push_back(index + into);
        edges.push_back(index + opcode.run - 1 - into);
      }
    }
    index += opcode.run;
  }
  edges.push_back(std::min(index, kLastRegister));
  return edges;
}

}  // namespace hllcheck::harness
