#include "harness/run/case_runner.hpp"

#include <algorithm>

#include "harness/base/text.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::harness {
namespace {

constexpr int kShortTimeoutDivisor = 10;

bool says_changed(const Subject& subject) { return subject.facts().features.has(Feature::changed); }

// The oracle knows of no expiry that a circumstance adds. Lua rounds numbers above 2^53 and refuses
// invalid arguments with its own error messages.
bool is_hidden_by(Circumstances circumstances, const hll::Command& command,
                  const hll::Prediction& prediction) {
  constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
  if (!prediction.reply || !is_pf_command(command)) {
    return circumstances.has(Trait::adds_expiries) && hll::same_word(command[0], "PERSIST");
  }
  const std::int64_t number = prediction.reply->number;
  return (circumstances.has(Trait::through_lua) &&
          (number > kLargestExact || number < -kLargestExact ||
           prediction.input == hll::InputClass::bad_arguments)) ||
         (circumstances.has(Trait::hides_replies_to_writes) && is_pf_write(command));
}

CasePrediction prediction_for(const Subject& subject, const Plan& plan) {
  if (subject.laws) {
    return {plan, *subject.laws};
  }
  CasePrediction predictions(plan, hll::Model(*subject.profile, subject.facts().sparse_limit));
  for (std::size_t at = 0; at < predictions.size() && !plan.circumstances.empty(); ++at) {
    if (is_hidden_by(plan.circumstances, plan.exchanges[at].command, predictions[at])) {
      predictions.leave_undefined(at);
    }
  }
  return predictions;
}

}  // namespace

Judgement Trial::judgement(Comparison comparison) const {
  const Execution& observed = executions.at(comparison.target);
  return comparison.against ? compare(plan, executions.at(*comparison.against), observed, steady)
                            : judge(plan, observed);
}

std::optional<SkipReason> Trial::refused_step(std::size_t subject) const {
  const Transcript& transcript = executions[subject].transcript;
  for (std::size_t at = 0; at < transcript.replies.size() && !transcript.failure; ++at) {
    const hll::Reply& reply = transcript.replies[at];
    if (!reply.is_error()) {
      continue;
    }
    const Exchange& exchange = plan.exchanges[at];
    const std::string word = upper_case(exchange.command[0]);
    const bool is_wrongly_denied = reply.error_code() == "NOPERM" &&
                                   is_pf_command(exchange.command) &&
                                   plan.circumstances.has(Trait::grants_access);
    if (is_wrongly_denied) {
      continue;
    }
    if (is_refusal_to_serve(reply)) {
      return SkipReason{
          SkipReason::Type::refused,
          "the server rejects " + word + " with the error " + std::string(reply.error_code())};
    }
    // A server without streams, say, has no bug in its HyperLogLogs.
    const bool is_optional = !is_pf_command(exchange.command) || word == "PFSELFTEST";
    if (is_optional && !exchange.is_readback && disowns_command(reply)) {
      return lack_of(word);
    }
  }
  return std::nullopt;
}

bool is_risky(const CasePrediction& prediction) {
  return prediction.is_unsafe() || prediction.meets(hll::InputClass::wrapping_total);
}

CaseRunner::CaseRunner(std::vector<Subject> subjects, Duration timeout)
    : subjects_(std::move(subjects)), quarantined_(subjects_.size()), timeout_(timeout) {}

CaseRunner::CaseRunner(Subject alone, Duration timeout) : quarantined_(1), timeout_(timeout) {
  subjects_.push_back(std::move(alone));
}

bool CaseRunner::all_have(Feature feature) const {
  return std::ranges::all_of(subjects_,
                             [&](const Subject& one) { return one.facts().features.has(feature); });
}

bool CaseRunner::has_shared_server() const {
  return std::ranges::any_of(subjects_, [](const Subject& one) { return one.target->is_shared(); });
}

CaseRunner CaseRunner::clone() const {
  CaseRunner copy(mapped(subjects_, &Subject::clone), timeout_);
  copy.wants_readbacks_ = wants_readbacks_;
  copy.steady_ = steady_;
  return copy;
}

std::optional<SkipReason> CaseRunner::first_skip_reason(
    const std::function<std::optional<SkipReason>(std::size_t)>& skip_reason_of) const {
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    if (std::optional<SkipReason> skip_reason = skip_reason_of(i)) {
      skip_reason->reason.insert(0, subjects_.size() > 1 ? subjects_[i].facts().name + ": " : "");
      return skip_reason;
    }
  }
  return std::nullopt;
}

std::optional<SkipReason> CaseRunner::reason_to_skip(const Plan& plan) const {
  return first_skip_reason(
      [&](std::size_t i) { return subjects_[i].target->reason_to_skip(plan); });
}

SkippedCircumstances CaseRunner::arrange(Circumstances& wanted) {
  SkippedCircumstances all;
  const auto drop = [&](std::size_t i, const SkippedCircumstances& lacking) {
    for (auto [one, skip_reason] : lacking) {
      skip_reason.reason.insert(0, subjects_.size() > 1 ? subjects_[i].facts().name + ": " : "");
      all.emplace(one, skip_reason);
      wanted.remove(one);
    }
    return !lacking.empty();
  };
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    drop(i, subjects_[i].target->known_to_lack(wanted));
  }
  if (wanted.has(Trait::slow)) {
    for_each_subject(true, [&](std::size_t i) { subjects_[i].target->arrange(wanted); });
  }
  for (std::size_t i = 0; i < subjects_.size();) {
    i = drop(i, subjects_[i].target->arrange(wanted)) ? 0 : i + 1;
  }
  return all;
}

std::optional<SkipReason> CaseRunner::refused_step(const Trial& trial) const {
  return trial.has_failure()
             ? std::nullopt
             : first_skip_reason([&](std::size_t i) { return trial.refused_step(i); });
}

Plan CaseRunner::plan_of(const Case& source) const {
  return make_plan(source,
                   wants_readbacks_ && std::ranges::all_of(subjects_, [](const Subject& subject) {
                     return !subject.laws && subject.facts().features.has(Feature::dump);
                   }));
}

Trial CaseRunner::trial_of(std::size_t subject, const SetUpRun& run) const {
  Trial trial{make_plan(run.source, run.reads_back), std::vector<Execution>(subjects_.size())};
  trial.executions[subject] = {
      std::make_shared<const CasePrediction>(prediction_for(subjects_[subject], trial.plan)),
      run.transcript, says_changed(subjects_[subject])};
  return trial;
}

Trial CaseRunner::prepare(const Case& source, std::optional<Comparison> only) const {
  Trial trial{plan_of(source), std::vector<Execution>(subjects_.size()), steady_};
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    if (only && i != only->target && i != only->against) {
      continue;
    }
    const Subject& subject = subjects_[i];
    trial.executions[i].says_changed = says_changed(subject);
    std::shared_ptr<const CasePrediction>& predictions = trial.executions[i].prediction;
    for (std::size_t earlier = 0; earlier < i && !predictions && !subject.laws; ++earlier) {
      if (subjects_[earlier].profile == subject.profile &&
          subjects_[earlier].facts().sparse_limit == subject.facts().sparse_limit) {
        predictions = trial.executions[earlier].prediction;
      }
    }
    if (!predictions) {
      predictions = std::make_shared<const CasePrediction>(prediction_for(subject, trial.plan));
    }
  }
  return trial;
}

void CaseRunner::run(Trial& trial, RunOptions options) {
  for_each_subject(trial.plan.circumstances.has(Trait::pauses), [&](std::size_t i) {
    if (Execution& observed = trial.executions[i]; observed.prediction) {
      observed.transcript = {};  // so that the next run can reuse its memory
      observed.transcript = observe(target_for(i, trial.plan, *observed.prediction, options),
                                    trial.plan, *observed.prediction, options);
      observed.transcript.predicted = observed.prediction;
    }
  });
}

void CaseRunner::for_each_subject(bool mostly_waits, const std::function<void(std::size_t)>& work) {
  if (mostly_waits) {
    const LentTurn lent;
    return in_parallel(subjects_.size(), subjects_.size(), work);
  }
  for (std::size_t i = 0; i < subjects_.size(); ++i) {
    work(i);
  }
}

Trial CaseRunner::run(const Case& source, RunOptions options, std::optional<Comparison> only) {
  Trial trial = prepare(source, only);
  run(trial, options);
  return trial;
}

// A case that corrupts memory gets a server of its own. Those that do so only if a published fix is
// incomplete are many, so they share a second server, where they can harm no other kind of case.
// Circumstances are slow to set up, and what is seen in them is tried again in any case.
Target& CaseRunner::target_for(std::size_t subject, const Plan& plan,
                               const CasePrediction& prediction, RunOptions options) {
  Target* target = subjects_[subject].target.get();
  const bool is_apart = is_risky(prediction) && plan.circumstances.empty();
  if (is_apart && !options.fresh && !target->is_shared()) {
    std::unique_ptr<Target>& second = quarantined_[subject];
    second = second ? std::move(second) : target->clone();
    target = second.get();
  }
  if (options.fresh || (is_apart && prediction.is_unsafe())) {
    target->discard();
  }
  return *target;
}

Transcript CaseRunner::observe(Target& target, const Plan& plan, const CasePrediction& prediction,
                               RunOptions options) const {
  const bool risky = is_risky(prediction);
  // Someone's running server cannot be started again to pin its crash, and may be far away.
  if (target.is_shared()) {
    return target.run(plan, plan.exchanges.size(), {options.stepwise || risky, timeout_});
  }
  // What a risky case does may not happen twice, so it is pinned as it happens.
  const bool short_timeout = options.short_timeout && (options.stepwise || !risky);
  const SendOptions sending{options.stepwise || risky,
                            short_timeout ? timeout_ / kShortTimeoutDivisor : timeout_,
                            Transcript::dropping_predicted_values(plan, prediction)};
  Transcript transcript = target.run(plan, plan.exchanges.size(), sending);
  if (transcript.failure && !transcript.failure->exchange) {
    transcript = pin(target, plan, *transcript.failure);
  }
  if (prediction.is_unsafe() || (risky && (options.fresh || !plan.circumstances.empty()))) {
    target.discard();
  }
  return transcript;
}

// A server runs a whole pipeline before it sends any reply, so the replies that did arrive say
// nothing about which command failed. The case is run again, on fresh servers.
Transcript CaseRunner::pin(Target& target, const Plan& plan, Failure unpinned) const {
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
  } else if (unpinned.type != Failure::Type::hang) {  // a reply that was late once is no bug
    stepwise.failure = std::move(unpinned);
  }
  return stepwise;
}

}  // namespace hllcheck::harness
