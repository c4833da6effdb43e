#include "harness/run/bench.hpp"

#include <algorithm>

namespace hllcheck {
namespace {

constexpr int kImpatience = 10;

bool says_changed(const Subject& subject) { return subject.facts().features.has(Feature::changed); }

Forecast forecast_for(const Subject& subject, const Plan& plan) {
  Forecast predictions(plan, hll::Model(*subject.profile, subject.facts().sparse_limit));
  for (std::size_t at = 0; at < predictions.size() && !says_changed(subject); ++at) {
    const std::optional<hll::Reply>& reply = predictions[at].reply;
    if (reply && !reply->is_error() && hll::same_word(plan.exchanges[at].command[0], "PFADD")) {
      predictions.leave_undefined(at);
    }
  }
  return predictions;
}

}  // namespace

Judgement Trial::judgement(Comparison comparison) const {
  const Observation& observed = observations.at(comparison.target);
  return comparison.against ? compare(plan, observations.at(*comparison.against), observed)
                            : judge(plan, observed);
}

bool is_risky(const Forecast& forecast) {
  return forecast.is_unsafe() || forecast.meets(hll::InputClass::wrapping_total);
}

Bench::Bench(std::vector<Subject> subjects, Duration timeout)
    : subjects_(std::move(subjects)), timeout_(timeout) {}

Bench Bench::clone() const {
  std::vector<Subject> copies;
  for (const Subject& subject : subjects_) {
    copies.push_back({subject.target->clone(), subject.profile, subject.role});
  }
  Bench copy(std::move(copies), timeout_);
  copy.wants_readbacks_ = wants_readbacks_;
  return copy;
}

std::optional<Obstacle> Bench::obstacle_to(const Plan& plan) const {
  for (const Subject& subject : subjects_) {
    if (std::optional<Obstacle> obstacle = subject.target->obstacle_to(plan)) {
      if (subjects_.size() > 1) {
        obstacle->reason = subject.facts().name + ": " + obstacle->reason;
      }
      return obstacle;
    }
  }
  return std::nullopt;
}

Plan Bench::plan_of(const Case& source) const {
  return make_plan(source,
                   wants_readbacks_ &&
                       std::all_of(subjects_.begin(), subjects_.end(), [](const Subject& subject) {
                         return subject.facts().features.has(Feature::dump);
                       }));
}

Trial Bench::prepare(const Case& source, std::optional<Comparison> only) const {
  Trial trial{plan_of(source), std::vector<Observation>(subjects_.size())};
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    if (only && i != only->target && i != only->against) {
      continue;
    }
    const Subject& subject = subjects_[i];
    std::shared_ptr<const Forecast>& predictions = trial.observations[i].forecast;
    for (std::size_t earlier = 0; earlier < i && !predictions; ++earlier) {
      if (subjects_[earlier].profile == subject.profile &&
          says_changed(subjects_[earlier]) == says_changed(subject) &&
          subjects_[earlier].facts().sparse_limit == subject.facts().sparse_limit) {
        predictions = trial.observations[earlier].forecast;
      }
    }
    if (!predictions) {
      predictions = std::make_shared<const Forecast>(forecast_for(subject, trial.plan));
    }
  }
  return trial;
}

void Bench::run_on(std::size_t subject, Trial& trial, Manner manner) {
  Observation& observed = trial.observations[subject];
  observed.transcript = {};  // its memory serves the next
  observed.transcript = observe(*subjects_[subject].target, trial.plan, *observed.forecast, manner);
  observed.transcript.foretold = observed.forecast;
}

void Bench::run(Trial& trial, Manner manner) {
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    if (trial.observations[i].forecast) {
      run_on(i, trial, manner);
    }
  }
}

Trial Bench::run(const Case& source, Manner manner, std::optional<Comparison> only) {
  Trial trial = prepare(source, only);
  run(trial, manner);
  return trial;
}

Transcript Bench::observe(Target& target, const Plan& plan, const Forecast& forecast,
                          Manner manner) const {
  const bool risky = is_risky(forecast);
  if (manner.fresh || risky) {
    target.discard();
  }
  // A server that is not ours cannot be started again to pin its death, and may be far away.
  if (!target.facts().is_ours) {
    return target.run(plan, plan.exchanges.size(), {manner.stepwise || risky, timeout_});
  }
  // What a risky case does may not happen twice, so it is pinned as it happens.
  const bool impatient = manner.impatient && (manner.stepwise || !risky);
  const Pace pace{manner.stepwise || risky, impatient ? timeout_ / kImpatience : timeout_,
                  Transcript::dropping_foretold_values(plan, forecast)};
  Transcript transcript = target.run(plan, plan.exchanges.size(), pace);
  if (transcript.failure && !transcript.failure->exchange) {
    transcript = pin(target, plan, *transcript.failure);
  }
  if (risky) {
    target.discard();
  }
  return transcript;
}

// A server runs a whole pipeline before it sends any reply, so the replies that did arrive say
// nothing about which command failed. The case is run again, on fresh servers.
Transcript Bench::pin(Target& target, const Plan& plan, Failure unpinned) const {
  const auto run_fresh = [&](std::size_t exchanges, bool stepwise) {
    target.discard();
    return target.run(plan, exchanges, {stepwise, timeout_});
  };
  Transcript stepwise = run_fresh(plan.exchanges.size(), true);
  if (stepwise.failure) {
    return stepwise;
  }
  // It may take a pipeline: find the shortest that fails.
  std::size_t failing = plan.exchanges.size();
  std::optional<Failure> failure = run_fresh(failing, false).failure;
  for (std::size_t passing = 0; failure && passing + 1 < failing;) {
    const std::size_t middle = (passing + failing) / 2;
    if (std::optional<Failure> earlier = run_fresh(middle, false).failure) {
      failure = std::move(earlier);
      failing = middle;
    } else {
      passing = middle;
    }
  }
  if (failure) {
    failure->exchange = failing - 1;
    stepwise.replies.resize(failing - 1);
    stepwise.failure = std::move(failure);
  } else if (unpinned.type != Failure::Type::hang) {  // a reply that was late once is no fault
    stepwise.failure = std::move(unpinned);
  }
  return stepwise;
}

}  // namespace hllcheck
