// The edits that the mutator chooses from.
#pragma once

#include <string>

#include "harness/case/case.hpp"
#include "harness/generate/random.hpp"
#include "hll/header.hpp"
#include "hll/sparse.hpp"

namespace hllcheck::fuzz {

// Edits of a dump whose format is not known.

/// The fuzz target that makes them.
inline constexpr std::string_view kDumpsTarget = "dumps";

/// One edit. Most fall near the start, where formats keep their sizes, counts and modes.
void edit_dump(std::string& bytes, Random& random);

// Edits of a sparse body, on opcodes whose repeats are never expanded.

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

// Edits of a stored value: its header, its opcodes, its registers or its bytes.

/// The engine's own mutator of bytes, which knows the dictionary. It returns the new size.
using ByteMutator = std::size_t (*)(std::uint8_t* data, std::size_t size, std::size_t capacity);

/// Gives one value, up to `top`, to a large share of the registers. This reaches code that compares
/// a certain register with a certain value far sooner than edits of single registers do, and it
/// often leaves alone the registers that passed earlier comparisons.
void set_some_registers(hll::Registers& registers, std::uint8_t top, Random& random);

/// A random value, which is usually valid.
Argument new_value(Random& random, std::optional<hll::Encoding> encoding);

/// `engine` may be null.
void edit_value(Argument& value, Random& random, ByteMutator engine);

/// Takes a part of `other`, or all of it if their encodings differ.
void splice_values(Argument& value, const Argument& other, Random& random);

// Edits that leave the data as it is, and change how it gets to the HyperLogLog code. A server
// allocates a value differently for each of these routes.

/// Shortens the value of a SET, and gives the APPEND or SETRANGE that makes it whole again.
Step split_off_tail(Step& set, Random& random);

/// With some of its steps sent through RESTORE, a script or a transaction.
Case with_indirect_steps(const Case& whole, Random& random);

}  // namespace hllcheck::fuzz
