#include "harness/triage/policy.hpp"

namespace hllcheck::harness {
namespace {

bool only_a_bug_explains(const Signature& signature, OtherCauses other_causes) {
  if (signature.kind == Kind::crash) {
    return true;
  }
  if (signature.kind == Kind::hang || other_causes.rests_on_timing) {
    return false;
  }
  return !other_causes.server_is_shared ||
         (signature.kind != Kind::protocol && !other_causes.keys_may_be_disturbed);
}

// A fix that changes the counts or bytes of valid data is not pure, since users must know of it. An
// upgrade does not repair a stored key either.
bool is_pure_fix(const Finding& finding) {
  return finding.change == Change::fixes && !finding.is_of_stored_key() &&
         (finding.signature.is_failure() || finding.is_named() ||
          !touches_valid_data(finding.signature));
}

bool is_out_of_reach(const Finding& finding) {
  return finding.needs && !finding.needs->is_reachable;
}

}  // namespace

Confirmation confirmation_of(const Signature& signature, Retry retry, OtherCauses other_causes) {
  if (retry == Retry::reproduced) {
    return Confirmation::confirmed;
  }
  if (only_a_bug_explains(signature, other_causes)) {
    return Confirmation::unconfirmed;
  }
  return retry == Retry::passed ? Confirmation::note : Confirmation::gap;
}

bool touches_valid_data(const Signature& signature) {
  const bool only_a_debug_reply =
      signature.command == "PFDEBUG" &&
      (signature.kind == Kind::reply || signature.kind == Kind::protocol);
  return is_valid_data(signature.input) && !only_a_debug_reply;
}

bool is_dangerous(const Signature& signature) {
  return signature.is_fatal() || signature.field == kPastAclField;
}

bool is_only_in_pfdebug(const Finding& finding) {
  return finding.change && finding.signature.command == "PFDEBUG" &&
         !is_dangerous(finding.signature);
}

Severity harm_of(const Signature& signature) {
  if (is_dangerous(signature)) {
    return Severity::critical;
  }
  // A scenario has no class of input, but it counts and moves only valid data.
  const bool spoils_a_scenario =
      signature.input == hll::InputClass::unknown &&
      (signature.kind == Kind::estimate || signature.kind == Kind::registers ||
       signature.kind == Kind::migration);
  if (spoils_a_scenario || (touches_valid_data(signature) && !signature.is_undefined_behaviour())) {
    return signature.kind == Kind::bytes ? Severity::medium : Severity::high;
  }
  const bool marginal =
      signature.command == "PFDEBUG" || signature.input == hll::InputClass::bad_arguments;
  return marginal ? Severity::low : Severity::medium;
}

Severity severity_of(const Finding& finding) {
  if (is_dangerous(finding.signature) && is_out_of_reach(finding)) {
    // Many operators add key patterns to their ACL later on, but nobody picks the odd setting that
    // a crash needs.
    return finding.signature.is_fatal() ? Severity::low : Severity::medium;
  }
  if (finding.change == Change::fixes && !is_dangerous(finding.signature)) {
    return is_pure_fix(finding) ? Severity::info : Severity::medium;
  }
  const bool is_new_rule = finding.change == Change::changes && finding.targets.empty() &&
                           finding.signature.input == hll::InputClass::unknown &&
                           !is_dangerous(finding.signature);
  return is_new_rule ? Severity::medium : harm_of(finding.signature);
}

bool is_to_act_on(const Finding& finding, std::optional<Severity> threshold) {
  const bool only_informs =
      is_pure_fix(finding) || is_out_of_reach(finding) || is_only_in_pfdebug(finding);
  return threshold && (only_informs ? Severity::info : finding.severity) <= *threshold;
}

}  // namespace hllcheck::harness
