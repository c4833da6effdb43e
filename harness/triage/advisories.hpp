// Whether a target has a published bug, decided by what it does with the real triggers.
#pragma once

#include "harness/run/case_runner.hpp"
#include "harness/triage/results.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::harness {

struct AdvisoryOptions {
  /// A running server may be sent the small probe.
  bool probes = false;
  /// A server that hllcheck starts is sent the real triggers. They crash it if it is affected.
  bool sends_triggers = true;
  /// It is also sent an element of 2 GiB, for which it needs twice that memory.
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
