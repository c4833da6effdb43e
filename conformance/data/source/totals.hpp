// Whether what was read adds up, for every kind of source: slots, nodes, databases, keys and files.
#pragma once

#include "conformance/data/value/reading.hpp"
#include "harness/report/json.hpp"

namespace hllcheck::conformance {

/// All that keeps a reading from standing for the whole of its sources: what could not be read or
/// listed, and what does not add up.
std::vector<Gap> gaps_in(const Reading& reading);

/// Adds those gaps, and the notes.
void add_reading(Results& results, const Reading& reading);

/// Each node and file with its counts, and their sums.
Table totals_table(std::string title, const Reading& reading);
Json totals_json(const Reading& reading);

}  // namespace hllcheck::conformance
