// Edits of a sparse body, on opcodes whose repeats are never expanded.
#pragma once

#include "harness/case/case.hpp"
#include "harness/generate/random.hpp"
#include "hll/sparse.hpp"

namespace hllcheck {

struct RepeatedOpcode {
  hll::sparse::Opcode opcode;
  std::uint64_t repeat = 1;
};

using SparseBody = std::vector<RepeatedOpcode>;

/// Reads each piece by itself, so an opcode that straddles two is not kept.
SparseBody body_from(std::span<const Piece> pieces);
std::vector<Piece> pieces_of(const SparseBody& body);

/// One edit. Most put the total right afterwards; the others break it on purpose.
void edit_body(SparseBody& body, Random& random);

/// Takes the opcodes from some place on from `other`.
void splice_bodies(SparseBody& body, const SparseBody& other, Random& random);

}  // namespace hllcheck
