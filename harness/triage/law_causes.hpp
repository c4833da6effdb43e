// One fault breaks several laws. Their shrunk cases tell which belong together.
#pragma once

#include "harness/triage/finding.hpp"

namespace hllcheck {

/// A finding can explain only those that are at least as deep. Zeros if it is no law's.
std::array<std::size_t, 3> depth_of_law(const Finding& finding);

/// Whether `other` needs all that `plain` needs: merging, counting a union, or loading.
bool one_fault_breaks_both(const Finding& plain, const Finding& other);

}  // namespace hllcheck
