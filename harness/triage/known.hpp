// Which findings a baseline has accepted.
#pragma once

#include "harness/case/baseline.hpp"
#include "harness/triage/finding.hpp"

namespace hllcheck {

enum class Matching {
  exact,
  /// For a search by chance, which may meet one fault under any of several ids.
  with_close_kin
};

/// Removes and returns each finding that the baseline covers on all of its targets.
std::vector<Finding> take_known(std::vector<Finding>& findings, const Baseline& baseline,
                                Matching matching);

/// `earlier`, with an entry added for each finding and each of its targets.
Baseline extended_baseline(const std::vector<Finding>& findings, Baseline earlier);

}  // namespace hllcheck
