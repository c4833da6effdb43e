// Whether a target has a published bug, decided by what it does with the real triggers.
#pragma once

#include "harness/run/case_runner.hpp"
#include "harness/triage/results.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::harness {

struct AdvisoryOptions {
  /// On a server that is not ours, the small probe may be sent.
  bool probes = false;
  /// On one that is, the real triggers are sent. They kill a server that is affected.
  bool sends_triggers = true;
  /// So is the element of 2 GiB, for which the server needs twice that memory.
  bool sends_huge_element = false;
};

std::vector<Advisory> check_advisories(CaseRunner& runner, std::size_t subject,
                                       AdvisoryOptions options = {});

/// Adds the gaps, and names the advisory in each finding that shows it. Returns the findings of
/// those that none shows yet, for the caller to add. `target` is the name of the one that was
/// checked.
std::vector<Finding> take_advisories(Results& results, const std::string& target,
                                     std::span<const Advisory> advisories);

}  // namespace hllcheck::harness
