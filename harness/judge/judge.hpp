// Compares what a target did with what the oracle predicted, or with what another target did.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "harness/judge/signature.hpp"
#include "harness/judge/transcript.hpp"

namespace hllcheck::harness {

/// A reply without its bytes, and without the message of an error.
struct ReplyGist {
  hll::Reply::Type type = hll::Reply::Type::nil;
  std::int64_t number = 0;
  /// A status such as "OK", or the first word of an error.
  std::string word;

  bool operator==(const ReplyGist&) const = default;
};

struct Difference {
  Signature signature;
  /// The step of the case, from 0.
  std::size_t step = 0;
  /// For people.
  std::string expected;
  std::string actual;
  /// The two replies to the step, where both came.
  ReplyGist expected_reply;
  ReplyGist actual_reply;
};

/// One target's run of a plan.
struct Execution {
  /// Targets with one profile share it.
  std::shared_ptr<const CasePrediction> prediction;
  Transcript transcript;
  /// If false, the number that PFADD returns means nothing, but a refusal still does.
  bool says_changed = true;
};

struct Judgement {
  /// At most one for each step, in order. Judging stops once the two sides hold different data.
  std::vector<Difference> differences;
  /// How many counts of valid data, and how many valid stored values, were really compared.
  std::size_t counts_compared = 0;
  std::size_t values_compared = 0;
  /// All replies and stored values that were compared, but for the replies to SET, which only
  /// prepares a case.
  std::size_t comparisons = 0;
  /// Under the generic profile: how often each law was put to the test.
  std::array<std::size_t, kLawCount> law_tests{};
};

/// The kind and the field of a failure, whatever caused it.
Signature signature_of(const Failure& failure);

/// Whether some command of a plan has this signature's command and input.
bool could_show(const Plan& plan, const CasePrediction& prediction, const Signature& signature);

/// Against the oracle, or by the laws. A failure is a difference even where no outcome is defined.
Judgement judge(const Plan& plan, const Execution& observed);

/// Two targets against each other, wherever the outcome is defined for both. Failures are left to
/// judge().
/// The exchanges in `steady` are compared though the oracle does not model them.
Judgement compare(const Plan& plan, const Execution& expected, const Execution& actual,
                  const std::set<std::size_t>& steady = {});

/// Judges any case by the laws. It knows which elements went into each key, and nothing of hashes.
/// Failures are left to judge(). A sketch that has broken a law is not judged again.
Judgement judge_by_laws(const Plan& plan, const Execution& observed, const LawTerms& terms);

/// Drops the differences that a target with these features is free to have. A server promises all
/// that Redis does, and a library only what it claims.
void drop_tolerated(std::vector<Difference>& differences, const Features& features,
                    const Plan& plan, const CasePrediction& prediction);

/// Such a step is to blame for what later commands make of the cached count.
bool leaves_a_wrong_cache(const Difference& difference);

}  // namespace hllcheck::harness
