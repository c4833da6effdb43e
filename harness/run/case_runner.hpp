// Runs one case on targets, and pins a failure on the command that caused it.
#pragma once

#include <algorithm>
#include <functional>

#include "harness/judge/judge.hpp"
#include "harness/system/run_context.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {

/// A target, and the profile that it is judged under.
struct Subject {
  std::unique_ptr<Target> target;
  const hll::Profile* profile = &hll::newest_profile();
  /// What the title of a finding calls it.
  std::string role = "the server";
  /// If set, it is judged by the laws, and the profile plays no part.
  std::optional<LawTerms> laws;

  [[nodiscard]] Subject clone() const { return with_target(target->clone()); }
  /// Another target, to be judged as this one is.
  [[nodiscard]] Subject with_target(std::unique_ptr<Target> other) const {
    return {std::move(other), profile, role, laws};
  }
  [[nodiscard]] std::string profile_name() const {
    return std::string(laws ? kGenericProfile : profile->name);
  }
  [[nodiscard]] const TargetFacts& facts() const { return target->facts(); }
};

/// A target against the oracle, or against another target.
struct Comparison {
  std::size_t target = 0;
  std::optional<std::size_t> against;

  auto operator<=>(const Comparison&) const = default;
};

struct RunOptions {
  /// On a server that has run nothing else. A case that corrupts memory always is.
  bool fresh = false;
  bool stepwise = false;
  /// A reply that is a fraction of the timeout late already counts as a hang.
  bool short_timeout = false;
};

/// The way in which evidence is taken: on a fresh server, one command at a time.
inline constexpr RunOptions kCarefully{.fresh = true, .stepwise = true};

/// One plan, run on some of the subjects.
struct Trial {
  Plan plan;
  /// One for each subject; without a prediction for those that did not run.
  std::vector<Execution> executions;
  /// The exchanges that were given to CaseRunner::compare_too().
  std::set<std::size_t> steady;

  [[nodiscard]] Judgement judgement(Comparison comparison) const;
  [[nodiscard]] bool has_failure() const {
    return std::ranges::any_of(
        executions, [](const Execution& one) { return one.transcript.failure.has_value(); });
  }
  /// A step that a subject refused, or does not have. Such a trial says nothing of HyperLogLogs.
  [[nodiscard]] std::optional<SkipReason> refused_step(std::size_t subject) const;
};

/// Whether the case may corrupt the memory of a server that has this prediction, or lacks a fix.
bool is_risky(const CasePrediction& prediction);

/// For one thread at a time.
class CaseRunner {
 public:
  CaseRunner(std::vector<Subject> subjects, Duration timeout);
  CaseRunner(Subject alone, Duration timeout);

  /// The same subjects, on servers of their own.
  [[nodiscard]] CaseRunner clone() const;
  [[nodiscard]] const std::vector<Subject>& subjects() const { return subjects_; }
  [[nodiscard]] Duration timeout() const { return timeout_; }
  [[nodiscard]] bool all_have(Feature feature) const;
  /// Whether any subject is someone's running server.
  [[nodiscard]] bool has_shared_server() const;
  /// How many threads may use the subjects. A running server's settings are shared, and its other
  /// clients come first.
  [[nodiscard]] std::size_t jobs(std::size_t wanted) const {
    return has_shared_server() ? 1 : wanted;
  }

  /// What keeps a plan from running on some subject, if anything does.
  [[nodiscard]] std::optional<SkipReason> reason_to_skip(const Plan& plan) const;

  /// Sets up as many of the circumstances as every subject can, and leaves only those in `wanted`.
  SkippedCircumstances arrange(Circumstances& wanted);

  /// Why a trial that has run cannot be judged. A trial in which a subject failed always can.
  [[nodiscard]] std::optional<SkipReason> refused_step(const Trial& trial) const;
  /// Keys are read back if every subject shows its bytes. This can turn that off.
  void set_reading_back(bool wanted) { wants_readbacks_ = wanted; }
  /// For a runner of one case: exchanges that the oracle does not model, and in which targets must
  /// agree all the same.
  void compare_too(std::set<std::size_t> steady) { steady_ = std::move(steady); }

  [[nodiscard]] Plan plan_of(const Case& source) const;

  /// The trial of a set-up run that has already been made.
  [[nodiscard]] Trial trial_of(std::size_t subject, const SetUpRun& run) const;
  /// Makes the predictions, for every subject or for those of one comparison.
  [[nodiscard]] Trial prepare(const Case& source, std::optional<Comparison> only = {}) const;
  /// Runs a trial on the subjects that it was prepared for.
  void run(Trial& trial, RunOptions options);

  Trial run(const Case& source, RunOptions options, std::optional<Comparison> only = {});

 private:
  [[nodiscard]] std::optional<SkipReason> first_skip_reason(
      const std::function<std::optional<SkipReason>(std::size_t)>& skip_reason_of) const;
  void for_each_subject(bool mostly_waits, const std::function<void(std::size_t)>& work);
  Target& target_for(std::size_t subject, const Plan& plan, const CasePrediction& prediction,
                     RunOptions options);
  Transcript observe(Target& target, const Plan& plan, const CasePrediction& prediction,
                     RunOptions options) const;
  [[nodiscard]] Transcript pin(Target& target, const Plan& plan, Failure unpinned) const;

  std::vector<Subject> subjects_;
  /// By subject; null until it is needed. See target_for().
  std::vector<std::unique_ptr<Target>> quarantined_;
  Duration timeout_;
  bool wants_readbacks_ = true;
  std::set<std::size_t> steady_;
};

}  // namespace hllcheck::harness
