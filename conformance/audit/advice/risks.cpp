// Weighs what an upgrade brings against what it fixes.
#include "conformance/audit/advice/advice.hpp"

namespace hllcheck::conformance {
namespace {

// Least first. A crash includes a hang and corrupted memory.
enum class Risk { none, bypass_that_spares_sets, wrong_result, acl_bypass, crash };

// On the version that has the bug.
Risk risk_of(const Finding& finding) {
  const Signature& signature = finding.signature;
  if (!is_reachable(finding) || finding.is_of_stored_key() || is_by_design(finding) ||
      is_only_in_pfdebug(finding) || signature.kind == Kind::migration) {
    return Risk::none;
  }
  if (signature.is_fatal() || !finding.advisory.empty()) {
    return Risk::crash;
  }
  if (signature.field == kPastAclField) {
    return finding.needs && finding.needs->spares_sets ? Risk::bypass_that_spares_sets
                                                       : Risk::acl_bypass;
  }
  // The severity of a fix says what to do about the fix, and not how bad the bug was.
  const Severity harm = finding.change == Change::fixes ? harm_of(signature) : finding.severity;
  return harm <= Severity::high ? Risk::wrong_result : Risk::none;
}

// That the baseline accepts a bug of the old version makes its fix no less of a gain.
Risk worst_fixed(const Report& report) {
  Risk worst = Risk::none;
  for (const std::vector<Finding>* findings : {&report.findings, &report.known}) {
    for (const Finding& finding : *findings) {
      if (finding.change == Change::fixes && finding.evidence.confirmed) {
        worst = std::max(worst, risk_of(finding));
      }
    }
  }
  return worst;
}

bool is_new(const Finding& finding) {
  return finding.change == Change::breaks || finding.change == Change::changes;
}

}  // namespace

bool is_new_risk(const Finding& finding) {
  return is_new(finding) && risk_of(finding) != Risk::none;
}

bool forbids_the_upgrade(const Finding& finding, const Upgrade& upgrade) {
  if (finding.signature.kind == Kind::migration) {
    return is_new(finding) && !is_by_design(finding) && !finding.needs &&
           upgrade.methods_that(Result::passed, true).empty();
  }
  return is_new_risk(finding) && risk_of(finding) >= worst_fixed(upgrade.report);
}

}  // namespace hllcheck::conformance
