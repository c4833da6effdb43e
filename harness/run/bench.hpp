// Runs one case on targets, and pins a failure on the command that caused it.
#pragma once

#include "harness/judge/judge.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

inline constexpr Duration kDefaultTimeout{5000};

/// A target, and the profile that it is judged under.
struct Subject {
  std::unique_ptr<Target> target;
  const hll::Profile* profile = &hll::newest_profile();
  /// What the title of a finding calls it.
  std::string role = "the server";

  [[nodiscard]] const TargetFacts& facts() const { return target->facts(); }
};

/// A target against the oracle, or against another target.
struct Comparison {
  std::size_t target = 0;
  std::optional<std::size_t> against;

  auto operator<=>(const Comparison&) const = default;
};

struct Manner {
  /// On a server that has run nothing else. A case that may corrupt memory always is.
  bool fresh = false;
  bool stepwise = false;
  /// A reply that is a fraction of the timeout late already counts as a hang.
  bool impatient = false;
};

/// How evidence is taken.
inline constexpr Manner kCarefully{.fresh = true, .stepwise = true};

/// One plan, run on some of the subjects.
struct Trial {
  Plan plan;
  /// One for each subject; without a forecast for those that did not run.
  std::vector<Observation> observations;

  [[nodiscard]] Judgement judgement(Comparison comparison) const;
};

/// Whether the case may corrupt the memory of a server that has this forecast, or lacks a fix.
bool is_risky(const Forecast& forecast);

/// For one thread at a time.
class Bench {
 public:
  Bench(std::vector<Subject> subjects, Duration timeout);

  /// The same subjects, on servers of their own.
  [[nodiscard]] Bench clone() const;
  [[nodiscard]] const std::vector<Subject>& subjects() const { return subjects_; }
  [[nodiscard]] Duration timeout() const { return timeout_; }

  /// What keeps a plan from running on some subject, if anything does.
  [[nodiscard]] std::optional<Obstacle> obstacle_to(const Plan& plan) const;

  /// Keys are read back if every subject shows its bytes, unless this turns it off.
  void set_reading_back(bool wanted) { wants_readbacks_ = wanted; }
  [[nodiscard]] Plan plan_of(const Case& source) const;

  /// Makes the forecasts, for every subject or for those of one comparison.
  [[nodiscard]] Trial prepare(const Case& source, std::optional<Comparison> only = {}) const;
  /// Runs a trial on the subjects that it was prepared for.
  void run(Trial& trial, Manner manner);
  void run_on(std::size_t subject, Trial& trial, Manner manner);
  Trial run(const Case& source, Manner manner, std::optional<Comparison> only = {});

 private:
  Transcript observe(Target& target, const Plan& plan, const Forecast& forecast,
                     Manner manner) const;
  [[nodiscard]] Transcript pin(Target& target, const Plan& plan, Failure unpinned) const;

  std::vector<Subject> subjects_;
  Duration timeout_;
  bool wants_readbacks_ = true;
};

}  // namespace hllcheck
