#include "harness/triage/law_causes.hpp"

#include <bitset>

#include "harness/case/indirect.hpp"
#include "harness/judge/laws.hpp"

namespace hllcheck {
namespace {

// What a case does besides adding and counting. A union is mostly counted by merging.
std::bitset<3> operations_in(const Finding& finding) {
  constexpr unsigned kMerge = 1;
  constexpr unsigned kUnion = 2 | kMerge;
  constexpr unsigned kLoad = 4;
  std::bitset<3> all;
  for (const Step& step : finding.evidence.shown_by.content.steps) {
    all |= is_word(step[0], "PFMERGE") ? kMerge : 0;
    all |= is_word(step[0], "PFCOUNT") && step.size() > 2 ? kUnion : 0;
    all |= is_word(step[0], "COPY") || is_word(step[0], "GET") ? kLoad : 0;
  }
  return all;
}

// So are the checks of accuracy, which are no laws of the judge's.
bool is_about_the_estimate(const Finding& finding) {
  const LawFacts* law = law_of(finding.signature);
  return law == nullptr || law->is_about_the_estimate;
}

}  // namespace

int depth_of_law(const Finding& finding) {
  if (finding.signature.kind != Kind::law) {
    return 0;
  }
  return 2 * static_cast<int>(operations_in(finding).count()) +
         (is_about_the_estimate(finding) ? 1 : 0);
}

// A poor hash or estimator gives the same wrong count each time, and so breaks no equality.
bool one_fault_breaks_both(const Finding& plain, const Finding& other) {
  return (operations_in(plain) & ~operations_in(other)).none() &&
         (!is_about_the_estimate(plain) || is_about_the_estimate(other));
}

}  // namespace hllcheck
