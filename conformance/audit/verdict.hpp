// What the cases of an audit show, question by question.
#pragma once

#include "conformance/audit/move/move.hpp"
#include "harness/run/survey.hpp"

namespace hllcheck {

/// Adds what was run, what was left out, and the gaps.
void record_coverage(Move& move, std::span<const Subject> subjects, const Tally& tally);

/// The same for the cases that a server with a stand-in got itself.
void record_running_coverage(Move& move, const Tally& tally);

/// From findings of valid data, known ones included.
bool counts_change(const Report& report);

/// Puts the answers about counts, values, replies and crashes first in a settled report's verdict.
void give_answers(Move& move, const Tally& tally);

}  // namespace hllcheck
