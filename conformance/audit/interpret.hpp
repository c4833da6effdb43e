// What each piece of evidence means for an upgrade: a fix, a break, a quirk, or only a note.
#pragma once

#include "harness/report/report.hpp"
#include "harness/run/investigate.hpp"

namespace hllcheck {

/// The places of the two subjects on an audit's bench.
inline constexpr std::size_t kFrom = 0;
inline constexpr std::size_t kTo = 1;

/// Adds findings, quirks and notes to the report. It runs the cases again, on the other side.
void interpret(Bench& bench, std::span<const Evidence> all, Report& report);

}  // namespace hllcheck
