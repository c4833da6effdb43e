// From a requirement and a target to an outcome.
#pragma once

#include "conformance/spec/check/context.hpp"
#include "conformance/spec/check/requirement.hpp"

namespace hllcheck::conformance {

struct RequirementOutcome : Outcome {
  /// If it failed: an older profile under which the target meets the requirement.
  const hll::Profile* older_profile = nullptr;
  Curve errors;
  PairCoverage coverage;
};

/// It throws neither CheckError nor Interrupted: each is a gap.
RequirementOutcome check_requirement(const Requirement& requirement, const Subject& subject,
                                     const hll::Profile& profile, CheckOptions options,
                                     Duration timeout);

}  // namespace hllcheck::conformance
