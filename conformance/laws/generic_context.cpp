#include "conformance/laws/generic_context.hpp"

#include "harness/judge/law_judge.hpp"
#include "harness/run/law_terms.hpp"
#include "hll/hash.hpp"

namespace hllcheck {

CaseRunner runner_for(const Subject& subject, Duration timeout) {
  std::vector<Subject> alone;
  alone.push_back(subject.clone());
  return {std::move(alone), timeout};
}

GenericContext::GenericContext(GenericTarget& target, const GenericOptions& options,
                               std::string_view id)
    : target_(target),
      options_(options),
      runner_(runner_for(target.subject, options.timeout)),
      stream_(Random(options.seed, hll::hash(id)).bits()) {}

bool GenericContext::has_time() const {
  constexpr double kSecondsForACheck = 12;
  return options_.thorough || seconds_since(start_) < kSecondsForACheck;
}

bool GenericContext::can_run(const Step& step) const {
  return !runner_.obstacle_to(make_plan({{step}}, false));
}

bool GenericContext::breaks(Law law, const Case& source, RunOptions how) {
  throw_if_interrupted();
  Trial trial = runner_.prepare(source);
  std::optional<Obstacle> obstacle = runner_.obstacle_to(trial.plan);
  if (!obstacle) {
    runner_.run(trial, how);
    obstacle = runner_.obstacle_met(trial);
  }
  if (obstacle) {
    throw_error_for(*obstacle);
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
  if (trial.has_failure()) {
    throw TargetBrokeDown();
  }
  return is_broken;
}

std::vector<hll::Reply> GenericContext::observe(const Case& source) {
  Target& target = *runner_.subjects().front().target;
  std::optional<std::vector<hll::Reply>> replies = replies_to(target, source, options_.timeout);
  if (!replies && breaks(Law::answers, source)) {
    throw TargetBrokeDown();
  }
  replies = replies ? std::move(replies) : replies_to(target, source, options_.timeout);
  if (!replies) {
    throw CheckError("the target fails now and then, but not when the case is looked at");
  }
  return std::move(*replies);
}

}  // namespace hllcheck
