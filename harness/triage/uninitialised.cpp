#include "harness/triage/uninitialised.hpp"

#include <algorithm>
#include <utility>

#include "harness/target/open_target.hpp"
#include "harness/triage/causes.hpp"
#include "harness/triage/describe.hpp"

namespace hllcheck::harness {
namespace {

constexpr std::string_view kUseOfUninitialised = "use-of-uninitialized-value";
// Each costs a restart, and a bug on a common path would have hundreds.
constexpr std::size_t kMostCrashesInACorpus = 8;

}  // namespace

InitialisationCheck::InitialisationCheck(const UserCode& code, const Subject& like,
                                         Duration timeout)
    : runner_(like.with_target(
                  make_compiled_target(like.facts().name, code, Instrumentation::initialisation)),
              timeout) {}

std::optional<InitialisationCheck::Use> InitialisationCheck::first_use_in(const Case& source,
                                                                          Trial& trial) {
  throw_if_interrupted();
  runner_.run(trial, {.stepwise = true});
  const CrashState state = crash_state_of(trial.executions[0].transcript.failure);
  crashes_ += trial.has_failure() ? 1U : 0U;
  if (state.error != kUseOfUninitialised) {
    return std::nullopt;
  }
  const Difference difference = trial.judgement({0}).differences.back();
  if (seen_.insert(state).second) {
    log_.add(source, std::nullopt, trial, {0}, difference);
  }
  return Use{state, difference.step};
}

std::size_t InitialisationCheck::run(std::span<const Case> cases) {
  std::size_t ran = 0;
  crashes_ = 0;
  for (const Case& source : cases) {
    Trial trial = runner_.prepare(source);
    const bool repeats = log_.could_repeat(trial, [](const Observation& /*any*/) { return true; });
    if (crashes_ < kMostCrashesInACorpus && !repeats && !runner_.reason_to_skip(trial.plan) &&
        !is_risky(*trial.executions[0].prediction)) {
      first_use_in(source, trial);
      ++ran;
    }
  }
  return ran;
}

std::vector<Finding> InitialisationCheck::take_findings(Results& results) {
  std::vector<Finding> findings;
  for (Reproduction& found : triage_cases(runner_, std::exchange(log_, {}).all(), results)) {
    found = without_stray_steps(runner_, {}, found, true);
    // It is the sanitizer that ends the server.
    found.difference.signature.field = kUninitialisedField;
    found.difference.actual = "is stopped by MemorySanitizer";
    findings.push_back(make_finding(found, runner_.subjects()));
    findings.back().severity = Severity::high;
  }
  return findings;
}

void InitialisationCheck::explain(Results& results) {
  for (Finding& finding : results.findings) {
    const auto& targets = finding.targets;
    if (!may_be_of_uninitialised_memory(finding) || !contains(targets, subject().facts().name)) {
      continue;
    }
    // The circumstances are dropped, since they only change what that memory holds.
    const Case plain{finding.evidence.shown_by.content.steps};
    Trial trial = runner_.prepare(plain);
    const std::optional<Use> use =
        runner_.reason_to_skip(trial.plan) ? std::nullopt : first_use_in(plain, trial);
    if (use && use->step <= finding.evidence.step) {
      finding.cause = cause_named_after(use->state);
    }
  }
  for (Finding& finding : take_findings(results)) {
    results.add(std::move(finding));
  }
}

bool may_be_of_uninitialised_memory(const Finding& finding) {
  const Signature& signature = finding.signature;
  const bool is_explained =
      signature.is_undefined_behaviour() || crash_state_of(finding).is_distinctive();
  return finding.evidence.has_case() && signature.kind != Kind::cost &&
         !(finding.evidence.confirmed && is_explained);
}

bool is_of_uninitialised_memory(const Finding& finding) {
  return finding.signature.field == kUninitialisedField;
}

std::unique_ptr<InitialisationCheck> try_initialisation_check(const UserCode& code,
                                                              const Subject& like, Duration timeout,
                                                              Results& results) {
  const std::string what = "Use of uninitialised memory in " + like.facts().name;
  try {
    return std::make_unique<InitialisationCheck>(code, like, timeout);
  } catch (const Untestable& error) {
    results.leave_out(what, error.what(), false);
  } catch (const CheckError& error) {
    results.leave_out(what, std::string("hllcheck could not use MemorySanitizer: ") + error.what(),
                      false);
  }
  return nullptr;
}

}  // namespace hllcheck::harness
