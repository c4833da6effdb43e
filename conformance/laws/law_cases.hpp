// The cases that put the laws to the test on three sets.
#pragma once

#include <functional>
#include <map>
#include <variant>

#include "harness/generate/law_steps.hpp"
#include "harness/judge/laws.hpp"

namespace hllcheck::conformance {

struct LawInput {
  /// They may overlap, and may be empty.
  std::array<std::variant<ElementRange, Hashes>, 3> sets;
  /// Chooses among the ways to write the case.
  std::uint64_t variant = 0;
  /// For steps that a case can do without.
  std::function<bool(const Step&)> can_run;
};

/// The sets must be ranges.
Case case_for(Law law, const LawInput& input);

/// The variants that the case of Law::near has: each length of element, on each filling.
inline constexpr std::uint64_t kByteVariants = 3 * 45;

/// Puts the sets into the sketches a, b and c, merges them into a or d, and tests most laws on the
/// result. The first two bits of the variant choose where the merge goes, and in how many calls.
Case case_of_all_laws(const LawInput& input);
/// For a large first set, of which the others are parts. It is added only once.
Case case_of_subsets(const LawInput& input);
/// Adds the first set one element at a time, and dumps, loads and merges it at every size.
Case case_of_every_size(const LawInput& input);

/// Counts the first set as it grows, after each batch of elements.
Case case_of_steady_counts(std::uint64_t batch, const LawInput& input);

/// Makes each sketch with a precision before its first use: `others`, unless `chosen` has its key.
Case with_precisions(const Case& source, unsigned others,
                     const std::map<std::string, unsigned>& chosen = {});

}  // namespace hllcheck::conformance
