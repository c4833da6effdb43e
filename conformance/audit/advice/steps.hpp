// What to do about a move, in order.
#pragma once

#include "conformance/audit/move/move.hpp"

namespace hllcheck {

/// Whether no preparation would make the move safe.
bool forbids_the_move(const Finding& finding, const Move& move);

/// For a move that has its advice. Each remedy is given once.
std::vector<std::string> steps_for(const Move& move, bool has_read_keys);

}  // namespace hllcheck
