// Edits of a stored value: its header, its opcodes, its registers or its bytes.
#pragma once

#include "harness/case/case.hpp"
#include "harness/generate/random.hpp"
#include "hll/header.hpp"

namespace hllcheck {

/// The engine's own mutator of bytes, which knows the dictionary. It returns the new size.
using ByteMutator = std::size_t (*)(std::uint8_t* data, std::size_t size, std::size_t room);

/// Gives one value, up to `top`, to a large share of the registers. Code that waits for a certain
/// value in a certain register is met far sooner so than one register at a time, and the registers
/// that it has accepted already are often spared.
void set_some_registers(hll::Registers& registers, std::uint8_t top, Random& random);

/// Mostly a valid one.
Argument new_value(Random& random, std::optional<hll::Encoding> encoding);

/// `engine` may be null.
void edit_value(Argument& value, Random& random, ByteMutator engine);

/// Takes a part of `other`, or all of it if their encodings differ.
void splice_values(Argument& value, const Argument& other, Random& random);

}  // namespace hllcheck
