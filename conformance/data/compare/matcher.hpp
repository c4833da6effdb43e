// Pairs the keys of two sides.
#pragma once

#include "conformance/data/compare/tally.hpp"

namespace hllcheck::conformance {

/// Reads both sides, pairs their keys, and reads those that differ again. Each key goes to `tally`,
/// and gaps and notes go to `report`. Returns the --rename options that would pair missing keys
/// with new ones, if there are any.
std::string match_keys(ComparedSide& old_side, ComparedSide& new_side, const Renames& renames,
                       ComparisonTally& tally, const CompareOptions& options, Report& report);

}  // namespace hllcheck::conformance
