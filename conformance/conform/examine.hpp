// From a requirement and a target to a result, with a confirmed and shrunk finding if it fails.
#pragma once

#include "conformance/conform/exam.hpp"
#include "conformance/conform/requirement.hpp"

namespace hllcheck {

struct Grade {
  Result result = Result::not_tested;
  std::string detail;
  std::optional<Finding> finding;
  /// It was not tested because the target broke down, rather than by choice.
  bool is_breakdown = false;
  Curve errors;
};

/// A failure names the older profile that explains it, if one does.
Grade examine(const Requirement& requirement, const Target& target, const hll::Profile& profile,
              ExamOptions options, Duration timeout);

}  // namespace hllcheck
