#include "harness/triage/base.hpp"

#include <algorithm>
#include <utility>

#include "harness/triage/uninitialised.hpp"

namespace hllcheck::harness {
namespace {

CaseRunner runner_like(const Subject& like, std::unique_ptr<Target> target,
                       const hll::Profile* profile, Duration timeout) {
  std::vector<Subject> alone;
  alone.push_back({std::move(target), profile, like.role, like.laws});
  return {std::move(alone), timeout};
}

// Those that the other program has as well. A change may rename a function, or split it.
std::vector<std::string> shared_functions(const CrashState& state, const ProgramNames& own,
                                          const ProgramNames& other) {
  std::vector<std::string> shared = state.functions;
  std::erase_if(shared, [&](const std::string& name) { return own.has(name) && !other.has(name); });
  return shared;
}

}  // namespace

Base::Base(std::unique_ptr<Target> target, const Subject& changed, Duration timeout)
    : runner_(runner_like(changed, std::move(target), changed.profile, timeout)),
      own_names_(subject().facts().program),
      changed_names_(changed.facts().program) {}

// Both come at the same step of one case, so the words of an assertion need not be the same.
bool Base::is_same_crash(const CrashState& own, const CrashState& changed) const {
  if (own == changed) {
    return true;
  }
  if (own.is_assertion != changed.is_assertion) {
    return false;
  }
  if (own.functions.empty() || changed.functions.empty()) {
    return !own.is_assertion || own.error == changed.error;
  }
  const std::vector<std::string> before = shared_functions(own, own_names_, changed_names_);
  const std::vector<std::string> now = shared_functions(changed, changed_names_, own_names_);
  const auto [rest_before, rest_now] =
      std::mismatch(before.begin(), before.end(), now.begin(), now.end());
  return (own.is_assertion || own.error == changed.error) &&
         (rest_before == before.end() || rest_now == now.end());
}

bool Base::shows_on(CaseRunner& runner, const Case& source, const Difference& difference,
                    const CrashState& crash) const {
  constexpr int kTriesWhenRisky = 4;
  const Signature& signature = difference.signature;
  Trial trial = runner.prepare(source);
  if (Circumstances wanted = source.circumstances;
      runner.reason_to_skip(trial.plan) || !runner.arrange(wanted).empty()) {
    return false;
  }
  // Where the base writes out of bounds, what it crashes of depends on what lies there.
  const bool is_chance = signature.is_fatal() && is_risky(*trial.executions[0].prediction);
  for (int tries = 0; tries < (is_chance ? kTriesWhenRisky : 2); ++tries) {
    runner.run(trial, {.fresh = tries > 0, .stepwise = tries % 2 == 0});
    const std::optional<Failure>& failure = trial.executions[0].transcript.failure;
    for (const Difference& own : trial.judgement({0}).differences) {
      if (own.step != difference.step || own.signature.kind != signature.kind) {
        continue;
      }
      const bool is_same = signature.kind == Kind::crash
                               ? (is_chance && own.signature.is_fatal()) ||
                                     is_same_crash(crash_state_of(failure), crash)
                               : signature.is_failure() || own.actual == difference.actual;
      if (is_same && (own.signature.field == signature.field || crash.is_memory_error)) {
        return true;
      }
    }
  }
  return false;
}

bool Base::shows(const Case& source, const Difference& difference, const CrashState& crash) {
  const std::lock_guard lock(mutex_);
  return shows_on(runner_, source, difference, crash);
}

bool Base::shows(const Finding& finding) {
  const Evidence& evidence = finding.evidence;
  if (!evidence.has_case()) {
    return false;
  }
  const hll::Profile* named = hll::find_profile(evidence.shown_by.profile);
  CaseRunner runner = runner_like(subject(), subject().target->clone(),
                                  named != nullptr ? named : subject().profile, runner_.timeout());
  return shows_on(runner, evidence.shown_by.content,
                  {finding.signature, evidence.step, "", finding.actual.what},
                  crash_state_of(finding));
}

// A check that is the same on both shrinks to the same case. One without a case may say other words
// each time.
bool Base::is_same_finding(const Finding& own, const Finding& changed) const {
  if (own.id != changed.id || own.signature != changed.signature ||
      own.evidence.shown_by.content != changed.evidence.shown_by.content) {
    return false;
  }
  return changed.signature.kind == Kind::crash
             ? is_same_crash(crash_state_of(own), crash_state_of(changed))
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
  const Case& source = finding.evidence.shown_by.content;
  Trial trial = runner_.prepare(source);
  if (Circumstances wanted = source.circumstances;
      runner_.reason_to_skip(trial.plan) || !runner_.arrange(wanted).empty()) {
    return false;
  }
  runner_.run(trial, {.fresh = true, .stepwise = true});
  return !trial.executions[0].transcript.failure;
}

void Base::take_known(Results& results, std::span<const Finding> its_own) {
  for (Finding& finding : std::exchange(results.findings, {})) {
    bool is_old = std::ranges::any_of(
        its_own, [&](const Finding& own) { return is_same_finding(own, finding); });
    if (!is_old && finding.signature.kind != Kind::cost && !is_of_uninitialised_memory(finding)) {
      results.attempt("Whether the base has " + finding.id + " too", [&] {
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
  finding.remarks.push_back({"on_base", true, "the base has it too"});
}

}  // namespace hllcheck::harness
