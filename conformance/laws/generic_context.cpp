#include "conformance/laws/generic_context.hpp"

#include <algorithm>

#include "harness/judge/law_judge.hpp"
#include "harness/run/probes.hpp"
#include "hll/hash.hpp"

namespace hllcheck::conformance {

GenericContext::GenericContext(GenericTarget& target, const GenericOptions& options,
                               std::string_view id)
    : target_(target),
      options_(options),
      runner_(runner_for(target.subject, options.timeout)),
      stream_(Random(options.seed, hll::hash(id)).bits()) {}

bool GenericContext::has_time_for(std::uint64_t elements, double timeout) const {
  constexpr double kSecondsForACheck = 12;
  const double more = static_cast<double>(elements) * target_.seconds_for_an_element;
  return options_.thorough || seconds_since(start_) + more / 2 < timeout * kSecondsForACheck;
}

bool GenericContext::can_run(const Step& step) const {
  return !runner_.reason_to_skip(make_plan({{step}}, false));
}

bool GenericContext::breaks(Law law, const Case& source, RunOptions how) {
  throw_if_interrupted();
  Trial trial = runner_.prepare(source);
  std::optional<SkipReason> skip_reason = runner_.reason_to_skip(trial.plan);
  if (!skip_reason) {
    runner_.run(trial, how);
    skip_reason = runner_.refused_step(trial);
  }
  if (skip_reason) {
    throw_error_for(*skip_reason);
  }
  const LawJudgement judgement = judge_by_laws(trial.plan, trial.executions[0], terms());
  for (std::size_t at = 0; at < kLawCount; ++at) {
    witnesses_.at(at) += judgement.witnesses.at(at);
  }
  if (judgement.differences.empty() && !trial.has_failure()) {
    return false;
  }
  bool is_broken = false;
  for (const Difference& difference : trial.judgement({0}).differences) {
    const std::lock_guard lock(target_.mutex);
    target_.log.add(source, std::nullopt, trial, {0}, difference);
    target_.hangs += difference.signature.kind == Kind::hang ? 1 : 0;
    is_broken = is_broken || difference.signature == signature_of(law);
  }
  // Undefined behaviour may need a rare element, and the next case can do without.
  constexpr int kMostUndefinedCases = 6;
  const std::optional<Failure>& failure = trial.executions[0].transcript.failure;
  if (failure && (failure->type != Failure::Type::undefined_behaviour ||
                  ++undefined_cases_ > kMostUndefinedCases)) {
    throw TargetBrokeDown();
  }
  return is_broken;
}

std::vector<hll::Reply> GenericContext::observe(const Case& source) {
  const Plan plan = make_plan(source, false);
  if (const std::optional<SkipReason> skip_reason = runner_.reason_to_skip(plan)) {
    throw_error_for(*skip_reason);
  }
  for (int attempt = 0; attempt < 2; ++attempt) {
    throw_if_interrupted();
    Transcript transcript = runner_.subjects().front().target->run(plan, plan.exchanges.size(),
                                                                   {false, options_.timeout});
    const std::optional<Failure>& failure = transcript.failure;
    const bool is_whole = (!failure || failure->type == Failure::Type::undefined_behaviour) &&
                          transcript.replies.size() == plan.exchanges.size() &&
                          std::ranges::none_of(transcript.replies, [](const hll::Reply& reply) {
                            return reply.is_error();
                          });
    // The judge then logs what went wrong.
    if ((!is_whole || (failure && undefined_cases_ == 0)) && breaks(Law::answers, source)) {
      throw TargetBrokeDown();
    }
    if (is_whole) {
      return std::move(transcript.replies);
    }
  }
  throw CheckError("the target fails on one of its cases, but not each time");
}

}  // namespace hllcheck::conformance
