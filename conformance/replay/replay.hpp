// Runs a saved case, to see whether its finding still occurs.
#pragma once

#include "harness/report/page.hpp"
#include "harness/report/report.hpp"
#include "harness/run/case_runner.hpp"

namespace hllcheck::conformance {

struct Replay {
  Circumstances circumstances;
  Report report{"replay"};
  /// Each step of the case as text, with what each target did.
  std::vector<std::pair<std::string, std::vector<Side>>> steps;
};

/// Each target is judged under the file's profile, or else its own nearest one, and is compared
/// with the first target.
Replay replay(const CaseFile& file, std::vector<std::unique_ptr<Target>> targets, Duration timeout);

void print_replay(Page& page, const Replay& result);

}  // namespace hllcheck::conformance
