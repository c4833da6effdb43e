// One fault breaks several laws. Their shrunk cases tell which belong together.
#pragma once

#include "harness/triage/finding.hpp"

namespace hllcheck {

/// A finding can explain only those that are at least as deep. 0 for one that is no law's.
int depth_of_law(const Finding& finding);

/// Whether `other` needs all that `plain` needs: merging, counting a union, or loading.
bool one_fault_breaks_both(const Finding& plain, const Finding& other);

}  // namespace hllcheck
