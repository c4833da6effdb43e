// What to do about each finding of a move.
#pragma once

#include "conformance/audit/move.hpp"

namespace hllcheck {

/// Puts the lasting remedy before the stopgaps that a finding has already. `data` names the user's
/// keys.
void add_remedies(Move& move, std::span<const Subject> subjects, const std::string& data);

/// The titles of the ways that have this result, forwards or back.
std::vector<std::string> ways_that(Result result, const Move& move, bool is_forward);

}  // namespace hllcheck
