// What each finding means for a move: it is fixed, brought, kept, or only a change.
#pragma once

#include "conformance/audit/move.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck {

/// Adds those that concern this move to its findings and quirks. It runs each on the other side.
void classify(CaseRunner& runner, std::span<const Reproduction> all, Move& move);

/// Adds a finding, with what the move does about it and the severity that follows.
void add_with_change(Move& move, Finding finding, Change change);
/// Adds what both sides have: a finding if it is dangerous, and else a quirk.
void add_shared(Move& move, Finding finding, std::span<const Subject> subjects);

}  // namespace hllcheck
