// The parts of a report, for a terminal.
#pragma once

#include <span>

#include "harness/report/page.hpp"
#include "harness/report/report.hpp"

namespace hllcheck::harness {

/// The headline; then the reasons and sections of a decision, or else the answers.
void print_verdict(Page& page, const Report& report);
void print_answers(Page& page, const Report& report);

/// `roles` labels the first targets, as OLD and NEW do.
void print_targets(Page& page, const Report& report, std::span<const std::string> roles = {});

/// One entry a cause, from findings in the order of sort_findings().
void print_findings(Page& page, std::span<const Finding> findings,
                    std::span<const MoreFindings> more = {});

void print_tables(Page& page, const Report& report);
/// Known findings, quirks, notes, and what was not tested.
void print_remarks(Page& page, const Report& report);

}  // namespace hllcheck::harness
