// Random elements and single steps, from which random cases are built.
#pragma once

#include <span>

#include "harness/case/case.hpp"
#include "harness/generate/random.hpp"

namespace hllcheck::harness {

/// An element for one of `aims` or a register beside it; for any register if there are no aims.
Argument aimed_element(Random& random, std::span<const std::size_t> aims, std::uint8_t top_rank);

/// One element of any kind, or a series of them.
Argument random_elements(Random& random, std::span<const std::size_t> aims);

/// A value for hll-sparse-max-bytes.
std::uint64_t random_limit(Random& random);

/// Stores `value` under `key`, mostly with SET. Servers allocate differently for each command.
void store(Random& random, Case& whole, const std::string& key, const std::string& value);

/// A random step on the keys a to d.
Step random_step(Random& random, std::span<const std::size_t> aims);

}  // namespace hllcheck::harness
