// The element of 2 GiB, which is too large for a case.
#pragma once

#include "harness/target/target.hpp"

namespace hllcheck {

/// Nothing if a new server puts it in the right register. Throws Untestable.
std::optional<Failure> fault_on_huge_element(const Target& target, Duration timeout);

}  // namespace hllcheck
