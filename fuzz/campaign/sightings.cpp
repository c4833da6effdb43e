#include "fuzz/campaign/sightings.hpp"

#include <fmt/format.h>

#include "harness/system/parallel.hpp"
#include "harness/triage/causes.hpp"

namespace hllcheck::fuzz {
namespace {

Reproduction as_it_was_seen(const Observation& observation) {
  const Occurrence& seen = observation.occurrences.front();
  Case truncated = seen.source;
  truncated.steps.resize(seen.difference.step + 1);
  return {.comparison = observation.comparison,
          .difference = seen.difference,
          .shown_by = std::move(truncated),
          .failure = seen.failure,
          .occurrences = observation.count};
}

}  // namespace

Sightings::Sightings(Known known, bool crashes_only, const CaseRunner& runner)
    : known_(known),
      crashes_only_(crashes_only),
      names_(runner.subjects().size() == 1 ? runner.subjects()[0].facts().program : "") {}

std::vector<Difference> Sightings::bugs_among(std::vector<Difference> differences,
                                              const CaseRunner& runner, const Trial& trial,
                                              std::size_t subject) const {
  drop_tolerated(differences, runner.subjects()[subject].facts().features, trial.plan,
                 *trial.executions[subject].prediction);
  const auto cause = std::ranges::find_if(differences, leaves_a_wrong_cache);
  const std::size_t last_to_blame = cause == differences.end() ? SIZE_MAX : cause->step;
  std::erase_if(differences, [&](const Difference& one) {
    return !one.signature.is_failure() && (crashes_only_ || one.step > last_to_blame);
  });
  return differences;
}

bool Sightings::counts(const CaseRunner& runner, const Case& source, std::size_t subject,
                       const Difference& difference) const {
  return difference.signature.is_failure() ||
         !bugs_among({difference}, runner, runner.prepare(source), subject).empty();
}

bool Sightings::add(const Case& source, const Trial& trial, std::size_t subject,
                    const Difference& difference) {
  const bool is_old =
      known_.base != nullptr &&
      known_.base->shows(source, difference,
                         crash_state_of(trial.executions[subject].transcript.failure));
  const std::lock_guard lock(mutex_);
  return (is_old ? on_base_ : fresh_).add(source, std::nullopt, trial, {subject}, difference) &&
         !is_old;
}

std::size_t Sightings::size() const {
  const std::lock_guard lock(mutex_);
  return fresh_.size();
}

Baseline Sightings::baseline_for(std::span<const Finding> findings) const {
  return with_renames(known_.baseline, findings, names_);
}

bool Sightings::is_listed(const Finding& finding) const {
  std::vector<Finding> alone{finding};
  return !take_known(alone, baseline_for({&finding, 1})).empty();
}

void Sightings::add(Finding finding) {
  const bool is_new = !is_listed(finding);
  const std::lock_guard lock(mutex_);
  // Several observations may shrink to one finding, which then stands for all their occurrences.
  for (Finding& same : results_.findings) {
    if (same.id == finding.id && same.targets == finding.targets &&
        fault_of(same).is_same_as(fault_of(finding))) {
      same.evidence.occurrences += finding.evidence.occurrences;
      break;
    }
  }
  results_.add(std::move(finding));
  has_new_finding_ = has_new_finding_ || is_new;
}

// Each try of a crash needs a new server. So a crash that the baseline lists is not shrunk, and any
// other crash is shrunk only once.
std::vector<Observation> Sightings::take_waiting(const CaseRunner& runner) {
  const std::lock_guard lock(mutex_);
  std::vector<Observation> waiting;
  std::set<std::string> taken;
  for (Observation& one : fresh_.all()) {
    const std::size_t subject = one.comparison.target;
    const Occurrence& first = one.occurrences.front();
    const CrashState state = crash_state_of(first.failure);
    const std::string crash = state.key();
    const std::string key = fmt::format("{} {}", subject, first.fault().text());
    if (triaged_.contains(key)) {
      continue;
    }
    taken.insert(key);
    one.needs_shrinking =
        crash.empty() || (!is_listed(make_finding(as_it_was_seen(one), runner.subjects())) &&
                          (!first.source.circumstances.empty() ||
                           shrunk_crashes_.insert(std::to_string(subject) + crash).second));
    // It must not shrink into a case that the base fails too, or that a library has promised
    // nothing about.
    one.is_alike = [this, &runner, subject, state](const Case& smaller,
                                                   const Difference& difference) {
      return counts(runner, smaller, subject, difference) &&
             (known_.base == nullptr ||
              !known_.base->shows(smaller, difference, state, Base::kWithoutRestart));
    };
    waiting.push_back(std::move(one));
  }
  triaged_.merge(taken);
  return waiting;
}

void Sightings::triage_batch(const CaseRunner& runner, std::span<const Observation> batch,
                             const RunContext& how) {
  Results remarks;
  std::vector<Reproduction> found = triage_cases(runner, batch, remarks, how);
  std::vector<Results> trouble(found.size());
  in_parallel(found.size(), how.jobs, [&](std::size_t i) {
    const auto observation = std::ranges::find_if(batch, [&](const Observation& one) {
      return one.comparison == found[i].comparison &&
             one.signature == found[i].difference.signature;
    });
    if (observation != batch.end() && found[i].confirmed &&
        !is_listed(make_finding(found[i], runner.subjects()))) {
      CaseRunner own = runner.clone();
      trouble[i].attempt("The minimal cases for the findings", [&] {
        found[i] = without_stray_steps(own, *observation, found[i], true);
      });
    }
  });
  for (std::size_t i = 0; i < found.size(); ++i) {
    add(make_finding(found[i], runner.subjects()));
    remarks.take_in(std::move(trouble[i]));
  }
  const std::lock_guard lock(mutex_);
  results_.take_in(std::move(remarks));
}

void Sightings::triage(const CaseRunner& runner, const RunContext& how, bool stops_at_a_new_one) {
  const std::lock_guard lock(triage_mutex_);
  const std::vector<Observation> waiting = take_waiting(runner);
  if (!stops_at_a_new_one) {
    return triage_batch(runner, waiting, how);
  }
  for (auto one = waiting.begin(); one != waiting.end() && !has_new_finding_; ++one) {
    triage_batch(runner, {&*one, 1}, how);
  }
}

Results Sightings::results() const {
  const std::lock_guard lock(mutex_);
  return results_;
}

std::vector<Finding> Sightings::findings_on_base(const CaseRunner& runner) const {
  const std::lock_guard lock(mutex_);
  Results all;
  for (const Observation& one : on_base_.all()) {
    Finding finding = make_finding(as_it_was_seen(one), runner.subjects());
    mark_as_on_base(finding);
    all.add(std::move(finding));
  }
  group_by_cause(all.findings);
  return all.findings;
}

}  // namespace hllcheck::fuzz
