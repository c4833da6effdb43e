// Whether what was read adds up, for every kind of source: slots, nodes, databases, keys and files.
#pragma once

#include "conformance/data/value/reading.hpp"
#include "harness/report/json.hpp"

namespace hllcheck::conformance {

/// Every reason why a reading may not cover all of its sources: what could not be read or listed,
/// and counts that do not add up.
std::vector<Gap> gaps_in(const Reading& reading);

/// Adds those gaps, and the notes.
void add_reading(Results& results, const Reading& reading);

/// Each node and file with its counts, and their sums.
Table totals_table(std::string title, const Reading& reading);
Json totals_json(const Reading& reading);

}  // namespace hllcheck::conformance
