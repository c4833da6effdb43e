// Whether a target has a published fault, decided by what it does with the real triggers.
#pragma once

#include "harness/report/report.hpp"
#include "harness/run/advisory_hints.hpp"
#include "harness/run/bench.hpp"

namespace hllcheck {

struct AdvisoryOptions {
  /// On a server that is not ours, the small probe may be sent.
  bool probes = false;
  /// On one that is, the real triggers are sent. They kill a server that is affected.
  bool sends_triggers = true;
  /// So is the element of 2 GiB, for which the server needs twice that memory.
  bool sends_huge_element = false;
};

std::vector<Advisory> check_advisories(Bench& bench, std::size_t subject,
                                       AdvisoryOptions options = {});

}  // namespace hllcheck
