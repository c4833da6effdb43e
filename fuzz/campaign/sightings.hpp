// The differences that a campaign has observed, and their triage into findings.
#pragma once

#include <atomic>
#include <set>

#include "harness/triage/base.hpp"
#include "harness/triage/cases.hpp"

namespace hllcheck::fuzz {

/// What makes a finding an old one.
struct Known {
  const Baseline& baseline;
  /// Null without one.
  Base* base = nullptr;
};

/// Any thread may use it, each with a runner of its own.
class Sightings {
 public:
  /// With `crashes_only`, wrong replies and values are not bugs.
  Sightings(Known known, bool crashes_only, const CaseRunner& runner);

  /// The differences in a trial that count against a subject.
  [[nodiscard]] std::vector<Difference> bugs_among(std::vector<Difference> differences,
                                                   const CaseRunner& runner, const Trial& trial,
                                                   std::size_t subject) const;
  /// The same question for one difference in a case.
  [[nodiscard]] bool counts(const CaseRunner& runner, const Case& source, std::size_t subject,
                            const Difference& difference) const;

  /// Notes a difference in a trial of `source`. True for the first of its kind that the base does
  /// not have.
  bool add(const Case& source, const Trial& trial, std::size_t subject,
           const Difference& difference);

  template <typename Test>
  [[nodiscard]] bool could_repeat(const Trial& trial, Test matters) const {
    const std::lock_guard lock(mutex_);
    return fresh_.could_repeat(trial, matters) || on_base_.could_repeat(trial, matters);
  }
  [[nodiscard]] std::size_t size() const;

  /// Confirms and shrinks the observations that are still waiting. With `stops_at_a_new_one`, it
  /// stops as soon as has_new_finding() holds.
  void triage(const CaseRunner& runner, const RunContext& how, bool stops_at_a_new_one);
  /// For findings that come from other work.
  void add(Finding finding);
  /// Whether there is a finding that neither the base nor the baseline has.
  [[nodiscard]] bool has_new_finding() const { return has_new_finding_; }

  /// All that triage has made, without those of the base.
  [[nodiscard]] Results results() const;
  [[nodiscard]] std::vector<Finding> findings_on_base(const CaseRunner& runner) const;
  /// The user's baseline, extended to cover crashes in functions that have been renamed.
  [[nodiscard]] Baseline baseline_for(std::span<const Finding> findings) const;

 private:
  [[nodiscard]] std::vector<Observation> take_waiting(const CaseRunner& runner);
  [[nodiscard]] bool is_listed(const Finding& finding) const;
  void triage_batch(const CaseRunner& runner, std::span<const Observation> batch,
                    const RunContext& how);

  Known known_;
  bool crashes_only_;
  ProgramNames names_;
  mutable std::mutex mutex_;
  std::mutex triage_mutex_;
  ObservationLog fresh_;
  ObservationLog on_base_;
  std::set<std::string> triaged_;
  std::set<std::string> shrunk_crashes_;
  Results results_;
  std::atomic<bool> has_new_finding_ = false;
};

}  // namespace hllcheck::fuzz
