#include <bitset>

#include "harness/case/sketch_commands.hpp"
#include "harness/judge/laws.hpp"
#include "harness/triage/causes.hpp"

namespace hllcheck::harness {
namespace {

// What a case does besides adding and counting. A union is mostly counted by merging.
std::bitset<5> operations_in(const Finding& finding) {
  constexpr unsigned kMerge = 1;
  constexpr unsigned kUnion = 2 | kMerge;
  constexpr unsigned kLoad = 4;
  constexpr unsigned kPrecision = 8;
  constexpr unsigned kRawHash = 16;
  std::bitset<5> all;
  for (const Step& step : finding.evidence.shown_by.content.steps) {
    all |= is_word(step[0], "PFMERGE") ? kMerge : 0;
    all |= is_word(step[0], "PFCOUNT") && step.size() > 2 ? kUnion : 0;
    all |= is_word(step[0], "COPY") || is_word(step[0], "GET") ? kLoad : 0;
    all |= is_word(step[0], kNewSketch) ? kPrecision : 0;
    all |= is_word(step[0], kAddHash) ? kRawHash : 0;
  }
  return all;
}

// The kinds of breach, from the one that says most about the bug.
enum class Breach { unequal_counts, wrong_word_of_an_add, poor_estimate, refusal };

Breach breach_in(const Finding& finding) {
  const LawFacts* law = law_of(finding.signature);
  if (law == nullptr || law->is_about_the_estimate) {  // the checks of accuracy are no laws
    return Breach::poor_estimate;
  }
  if (law->law == Law::answers) {
    return Breach::refusal;
  }
  const Step& shown_at = finding.evidence.shown_by.content.steps.at(finding.evidence.step);
  const bool adds = is_word(shown_at[0], "PFADD") || is_word(shown_at[0], kAddHash);
  return law->law == Law::changed || adds ? Breach::wrong_word_of_an_add : Breach::unequal_counts;
}

}  // namespace

std::array<std::size_t, 3> depth_of_law(const Finding& finding) {
  if (finding.signature.kind != Kind::law) {
    return {};
  }
  const LawFacts* law = law_of(finding.signature);
  return {static_cast<std::size_t>(breach_in(finding)), operations_in(finding).count(),
          law == nullptr ? kLawCount : static_cast<std::size_t>(law->law)};
}

// A wrong register can show in any way except as a refusal. A poor hash or estimator gives the same
// wrong count each time, so it breaks no law of equality. A wrong reply to an add spoils no count.
bool one_bug_breaks_both(const Finding& plain, const Finding& other) {
  const Breach its = breach_in(plain);
  const Breach others = breach_in(other);
  const bool has_lost_a_register =
      its == Breach::unequal_counts ||
      (its == Breach::wrong_word_of_an_add && law_of(plain.signature)->law != Law::changed);
  const bool shows_so =
      its == others || (has_lost_a_register && its < others && others != Breach::refusal);
  return shows_so && (operations_in(plain) & ~operations_in(other)).none();
}

}  // namespace hllcheck::harness
