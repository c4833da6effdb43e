#include "harness/run/run_case.hpp"

namespace hllcheck::harness {
namespace {

// Whether a difference that was seen in some circumstances is explained by what the same steps show
// without them.
bool shows_plainly(const Difference& seen, Circumstances circumstances, Comparison comparison,
                   const JudgedCase& plain) {
  // Whether memory that was overwritten crashes a server is a matter of luck.
  if (seen.signature.is_failure() &&
      is_risky(*plain.trial.executions[comparison.target].prediction)) {
    return true;
  }
  std::vector<Difference> usual = plain.differences(comparison);
  // A side that fails is not compared with the other from there on, so its failure is added.
  for (const std::size_t side : {comparison.target, comparison.against.value_or(0)}) {
    if (comparison.against && plain.trial.executions[side].transcript.failure) {
      usual.push_back(plain.differences({side}).back());
    }
  }
  // Where a reply is hidden, the step's usual bug shows in another form.
  const bool hides_replies =
      circumstances.has(Trait::through_lua) || circumstances.has(Trait::hides_replies_to_writes);
  return std::ranges::any_of(usual, [&](const Difference& one) {
    const Signature& signature = one.signature;
    if (one.step == seen.step && signature.field != kWordingField) {
      return signature.is_failure() ||
             (!seen.signature.is_failure() && (hides_replies || one.actual == seen.actual));
    }
    const bool changes_the_data = signature.is_failure() || signature.kind == Kind::registers ||
                                  signature.kind == Kind::state ||
                                  signature.field == kAcceptanceField;
    return one.step < seen.step && changes_the_data;
  });
}

void keep_what_needs_circumstances(CaseRunner& runner, const Case& source, JudgedCase& judged) {
  for (auto& entry : judged.judgements) {
    std::vector<Difference>& differences = entry.second.differences;
    // No circumstance is to blame for the words of an error.
    std::erase_if(differences,
                  [](const Difference& one) { return one.signature.field == kWordingField; });
    if (!differences.empty() && !judged.plain) {
      judged.plain =
          std::make_unique<JudgedCase>(run_case(runner, {source.steps}, {.short_timeout = true}));
    }
    std::erase_if(differences, [&](const Difference& one) {
      return !judged.plain->skipped &&
             shows_plainly(one, source.circumstances, entry.first, *judged.plain);
    });
  }
}

}  // namespace

JudgedCase run_case(CaseRunner& runner, const Case& source, RunOptions options,
                    const CaseFilter& filter) {
  throw_if_interrupted();
  JudgedCase judged{runner.prepare(source)};
  Trial& trial = judged.trial;
  judged.skipped = runner.reason_to_skip(trial.plan);
  if (!judged.skipped && filter) {
    judged.skipped = filter(trial);
  }
  if (!judged.skipped) {
    runner.run(trial, options);
    judged.skipped = runner.refused_step(trial);
  }
  for (std::size_t subject = 0; !judged.skipped && subject < trial.executions.size(); ++subject) {
    judged.judgements[{subject}] = trial.judgement({subject});
    if (subject > 0) {
      judged.judgements[{subject, 0}] = trial.judgement({subject, 0});
    }
  }
  if (!source.circumstances.empty()) {
    keep_what_needs_circumstances(runner, source, judged);
  }
  return judged;
}

bool confirm(CaseRunner& runner, Trial& trial, const std::function<bool()>& shows,
             std::span<const RunOptions> ways) {
  constexpr std::size_t kTriesWhenRisky = 4;
  const bool risky = std::ranges::any_of(trial.executions, [](const Execution& one) {
    return one.prediction && is_risky(*one.prediction);
  });
  for (std::size_t tries = 0; tries < (risky ? kTriesWhenRisky : ways.size()); ++tries) {
    runner.run(trial, ways[tries % ways.size()]);
    if (shows()) {
      return true;
    }
  }
  return false;
}

bool fails_alike(const Trial& trial, std::size_t subject, const Difference& difference,
                 const CrashState& crash, const ProgramPair* programs) {
  const Execution& execution = trial.executions[subject];
  return std::ranges::any_of(trial.judgement({subject}).differences, [&](const Difference& own) {
    // Only triage knows that a later command is to blame.
    Signature signature = own.signature;
    if (difference.signature.field == kSharedValueField) {
      signature.field = kSharedValueField;
    }
    return own.step == difference.step &&
           (own.signature.is_failure() || own.actual == difference.actual) &&
           FaultKey(signature, execution.transcript.failure)
               .fails_like({difference.signature, crash}, is_risky(*execution.prediction),
                           programs);
  });
}

}  // namespace hllcheck::harness
