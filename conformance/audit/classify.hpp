// What each finding means for a move: it is fixed, brought, kept, or only a change.
#pragma once

#include "conformance/audit/move/move.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck {

/// Adds those that concern this move to its findings and quirks. It runs each on the other side.
void classify(CaseRunner& runner, std::span<const Reproduction> all, Move& move);

}  // namespace hllcheck
