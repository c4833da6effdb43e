#include "harness/triage/base.hpp"

#include <algorithm>
#include <utility>

#include "harness/triage/uninitialised.hpp"

namespace hllcheck::harness {
namespace {

bool can_run(CaseRunner& runner, const Trial& trial) {
  Circumstances wanted = trial.plan.circumstances;
  return !runner.reason_to_skip(trial.plan) && runner.arrange(wanted).empty();
}

}  // namespace

Base::Base(std::unique_ptr<Target> target, const Subject& changed, Duration timeout)
    : runner_(changed.with_target(std::move(target)), timeout),
      programs_{ProgramNames(subject().facts().program), ProgramNames(changed.facts().program)} {}

bool Base::shows_on(CaseRunner& runner, const Case& source, const Difference& difference,
                    const CrashState& crash, std::span<const RunOptions> ways) const {
  Trial trial = runner.prepare(source);
  const auto shows = [&] { return fails_alike(trial, 0, difference, crash, &programs_); };
  return can_run(runner, trial) && confirm(runner, trial, shows, ways);
}

bool Base::shows(const Case& source, const Difference& difference, const CrashState& crash,
                 std::span<const RunOptions> ways) {
  const std::lock_guard lock(mutex_);
  return shows_on(runner_, source, difference, crash, ways);
}

bool Base::shows(const Finding& finding) {
  const Evidence& evidence = finding.evidence;
  if (!evidence.has_case()) {
    return false;
  }
  Subject judged = subject().clone();
  if (const hll::Profile* named = hll::find_profile(evidence.shown_by.profile)) {
    judged.profile = named;
  }
  CaseRunner runner(std::move(judged), runner_.timeout());
  return shows_on(runner, evidence.shown_by.content,
                  {finding.signature, evidence.step, "", finding.actual.what},
                  crash_state_of(finding), kThoroughly);
}

// A check that fails in the same way on both shrinks to the same case. A check without a case may
// describe its failure differently each time.
bool Base::is_same_finding(const Finding& own, const Finding& changed) const {
  if (own.id != changed.id || own.signature != changed.signature ||
      own.evidence.shown_by.content != changed.evidence.shown_by.content) {
    return false;
  }
  return changed.signature.kind == Kind::crash
             ? fault_of(own).fails_like(fault_of(changed), false, &programs_)
             : !changed.evidence.has_case() || own.actual.what == changed.actual.what;
}

bool Base::survives(const Finding& finding, std::span<const Finding> its_own) {
  if (std::ranges::any_of(its_own, [&](const Finding& own) {
        return own.id == finding.id && is_dangerous(own.signature);
      })) {
    return false;
  }
  if (!finding.evidence.has_case()) {
    return true;
  }
  const std::lock_guard lock(mutex_);
  Trial trial = runner_.prepare(finding.evidence.shown_by.content);
  if (!can_run(runner_, trial)) {
    return false;
  }
  runner_.run(trial, kCarefully);
  return !trial.executions[0].transcript.failure;
}

void Base::take_known(Results& results, std::span<const Finding> its_own) {
  for (Finding& finding : std::exchange(results.findings, {})) {
    bool is_old = std::ranges::any_of(
        its_own, [&](const Finding& own) { return is_same_finding(own, finding); });
    if (!is_old && finding.signature.kind != Kind::cost && !is_of_uninitialised_memory(finding)) {
      results.attempt("Whether the base has " + finding.id + " as well", [&] {
        is_old = shows(finding);
        finding.is_absent_on_base =
            !is_old && is_dangerous(finding.signature) && survives(finding, its_own);
      });
    }
    if (is_old) {
      mark_as_on_base(finding);
    }
    (is_old ? results.known : results.findings).push_back(std::move(finding));
  }
}

void mark_as_on_base(Finding& finding) {
  finding.remarks.push_back({"on_base", true, "the base has this bug too"});
}

}  // namespace hllcheck::harness
