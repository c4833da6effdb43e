#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

Remedy remedy_for_transfer(const Finding& finding, const Upgrade& upgrade) {
  const std::string& from = upgrade.old_version.role;
  if (finding.evidence.has_case()) {
    return {
        "While the two versions replicate, have no damaged value stored: hllcheck scan finds "
        "them."};
  }
  const bool is_forward = finding.change.has_value();
  const std::vector<std::string> working = upgrade.methods_that(Result::passed, is_forward);
  if (working.empty()) {
    return {is_forward
                ? fmt::format("Stay on {}, or take another release: no way of moving the data was "
                              "seen to work.",
                              from)
                : fmt::format("Keep a backup that {} made, as the only way back.", from)};
  }
  return {is_forward
              ? fmt::format("Move the data by {} instead.", joined(working, ", or by "))
              : fmt::format(
                    "Keep a backup that {} made. What is written after the move can go back by {}.",
                    from, joined(working, ", or by ")),
          true};
}

// For a crash, a way past an ACL or a wrong result of the new version.
std::optional<Remedy> remedy_for_risk(const Finding& finding, const Upgrade& upgrade) {
  const std::string& to = upgrade.new_version.role;
  const std::string other_release =
      finding.fixed_in.empty()
          ? fmt::format(
                "Audit other releases to find one without it, and report it to the makers "
                "of {}.",
                to)
          : finding.fixed_in + " fixes it.";
  if (forbids_the_upgrade(finding, upgrade)) {
    return Remedy{fmt::format("Do not upgrade to {}: it has the bug above. {}", to, other_release)};
  }
  if (!is_new_risk(finding)) {
    return has_stopgap(finding) || !finding.fixed_in.empty()
               ? std::nullopt
               : std::optional(Remedy{fmt::format("{} has the bug above. {}", to, other_release)});
  }
  const std::string weighed =
      fmt::format("Do not stay on {}: the bug that the upgrade fixes is worse than the new one.",
                  upgrade.old_version.role);
  return Remedy{finding.fixed_in.empty()
                    ? weighed + " Audit other releases to find one that has neither."
                    : weighed};
}

std::optional<Remedy> permanent_remedy(const Finding& finding, const Upgrade& upgrade,
                                       const std::string& data) {
  const std::string& from = upgrade.old_version.role;
  const std::string& to = upgrade.new_version.role;
  const Signature& signature = finding.signature;
  const bool has_its_remedies = finding.origin == Origin::workload ||
                                signature.kind == Kind::cost ||
                                (!is_reachable(finding) && !is_dangerous(signature));
  if (has_its_remedies) {
    return std::nullopt;
  }
  if (is_by_design(finding) && touches_valid_data(signature)) {
    return Remedy{signature.kind == Kind::bytes
                      ? "Adjust whatever compares or measures the stored bytes. Nothing is lost."
                      : kExpectCountsToJump};
  }
  if (finding.is_of_stored_key() && !finding.remedies.empty()) {
    return std::nullopt;
  }
  if (finding.is_of_stored_key()) {
    return Remedy{fmt::format(
        "Repair it or set it aside, with the script that hllcheck scan {} --repair FILE writes.",
        data)};
  }
  if (signature.kind == Kind::migration) {
    return finding.needs ? std::nullopt : std::optional(remedy_for_transfer(finding, upgrade));
  }
  if (finding.change == Change::fixes) {
    return Remedy{fmt::format("Upgrade to {}, which fixes it.", to), finding.evidence.confirmed};
  }
  if (!finding.advisory.empty() && finding.change) {
    const std::string least = release_with_every_fix(upgrade.new_version.release);
    return Remedy{fmt::format(
        "{} has {}. Upgrade to {} instead.", to, finding.advisory,
        least.empty() ? "the newest release of a line that is still maintained"
                      : least + " or later, the first release with every published fix,")};
  }
  if (!is_reachable(finding)) {
    return std::nullopt;
  }
  if (is_only_in_pfdebug(finding)) {
    return Remedy{"Nothing needs doing, unless one of your tools runs PFDEBUG."};
  }
  if (is_dangerous(signature) || finding.severity <= Severity::high) {
    return remedy_for_risk(finding, upgrade);
  }
  if (finding.evidence.has_case() && !is_valid_data(signature.input)) {
    return Remedy{
        "Run hllcheck scan, to see that you store no damaged value. Only those, and wrong calls, "
        "are treated otherwise."};
  }
  return advice_to_check_clients(from);
}

}  // namespace

void add_remedies(Upgrade& upgrade, const std::string& data) {
  for (std::vector<Finding>* findings : {&upgrade.report.findings, &upgrade.report.warnings}) {
    for (Finding& finding : *findings) {
      if (std::optional<Remedy> remedy = permanent_remedy(finding, upgrade, data)) {
        finding.remedies.insert(finding.remedies.begin(), std::move(*remedy));
      }
    }
  }
}

}  // namespace hllcheck::conformance
