// Finds the sizes at which a sketch changes its representation, from the outside.
#pragma once

#include "harness/run/case_runner.hpp"

namespace hllcheck {

/// The sizes are those of this prefix with the numbers from 1 up.
inline constexpr const char* kProbedPrefix = "e";

/// Ascending: the first size in each new form. A change shows where the length of the dump jumps or
/// stops growing, and where counts stop being exact.
std::vector<std::uint64_t> changes_of_representation(const Subject& subject, Duration timeout);

}  // namespace hllcheck
