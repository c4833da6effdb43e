// For each law, the case that puts it to the test on three sets.
#pragma once

#include <functional>

#include "harness/generate/law_steps.hpp"
#include "harness/judge/laws.hpp"

namespace hllcheck::conformance {

struct LawInput {
  /// They may overlap, and may be empty.
  std::array<ElementRange, 3> sets;
  /// Chooses among the ways to write the case.
  std::uint64_t variant = 0;
  /// For steps that a case can do without.
  std::function<bool(const Step&)> can_run;
};

Case case_for(Law law, const LawInput& input);

/// The variants that the case of Law::near has: each length of element, on each filling.
inline constexpr std::uint64_t kByteVariants = 3 * 44;
/// The sketches in one case of Law::one_element.
inline constexpr std::uint64_t kSinglesInCase = 128;

}  // namespace hllcheck::conformance
