// Judges any case by the laws. It knows which elements went into each key, and nothing of hashes.
#pragma once

#include "harness/judge/judge.hpp"

namespace hllcheck::harness {

struct LawJudgement {
  std::vector<Difference> differences;
  /// How often each law was put to the test.
  std::array<std::size_t, kLawCount> witnesses{};
  /// Counts of its own sketches, and uses of bytes that it loaded or refused.
  std::size_t replies_judged = 0;
};

/// Failures are left to judge(). A sketch that has broken a law is not judged again.
LawJudgement judge_by_laws(const Plan& plan, const Execution& observed, const LawTerms& terms);

}  // namespace hllcheck::harness
