// Values that sit on the format's edges, valid and not.
#pragma once

#include <span>
#include <vector>

#include "harness/case/case.hpp"
#include "harness/generate/random.hpp"
#include "hll/hll.hpp"

namespace hllcheck::harness {

using hll::sparse::Opcode;
using hll::sparse::opcode_for;
using Opcodes = std::vector<Opcode>;
using OpcodeKind = hll::sparse::Kind;

inline constexpr std::size_t kLastRegister = hll::kRegisterCount - 1;

/// Run lengths around the limits of each opcode and of its bytes.
inline constexpr auto kEdgeRuns = std::to_array<std::uint32_t>(
    {1,    2,    3,    4,    5,    6,     31,    32,    33,    62,   63,  64,
     65,   66,   67,   127,  128,  129,   130,   131,   255,   256,  257, 258,
     4096, 4097, 8191, 8192, 8193, 16380, 16381, 16382, 16383, 16384});

std::string sparse_value(std::span<const Opcode> opcodes, hll::Header header = {});
std::string dense_value(const hll::Registers& registers, hll::Header header = {});
hll::Registers all_registers_at(std::uint8_t value);

/// The number of registers that the opcodes cover.
std::uint64_t total_of(std::span<const Opcode> opcodes);
/// Adds zeros until the runs total `total`, if they total less.
void pad_with_zeros(Opcodes& opcodes, std::uint64_t total = hll::kRegisterCount);

/// A header, `repeat` times one opcode, then `tail`. It is left unexpanded, as it may be huge.
Argument repeated_opcode(Opcode opcode, std::uint64_t repeat, const Opcodes& tail = {});

/// Mostly that of a new key; sometimes with reserved bytes or a cached count.
hll::Header random_header(Random& random);

/// From 1 to `top`: mostly low, so that neighbours are equal, and often at an edge.
std::uint8_t random_rank(Random& random, std::uint8_t top = hll::kMaxRank);
std::size_t random_index(Random& random);

/// About `count` opcodes that total 16,384, in any valid spelling.
Opcodes random_opcodes(Random& random, std::size_t count);

/// As if about 2^`magnitude` distinct elements had been added.
hll::Registers registers_of_magnitude(Random& random, double magnitude);
/// In one of many patterns, none above `top`.
hll::Registers random_registers(Random& random, std::uint8_t top = hll::kMaxRank);

std::string random_sparse_value(Random& random);
std::string random_valid_value(Random& random);
/// Damaged in any way but a total past 2^31.
std::string random_malformed_value(Random& random);

/// Registers at and beside the ends of a sparse value's opcodes, where edits split and join.
std::vector<std::size_t> opcode_edges(std::string_view value);

}  // namespace hllcheck::harness
