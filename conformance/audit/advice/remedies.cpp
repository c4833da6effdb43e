#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/system/words.hpp"

namespace hllcheck::conformance {
namespace {

Remedy advice_to_scan(const std::string& text, const std::string& data) {
  return {.text = text,
          .shell_commands = {shell_command({"hllcheck", "scan", data.empty() ? "BACKUP" : data})}};
}

Remedy remedy_for_transfer(const Finding& finding, const Upgrade& upgrade,
                           const std::string& data) {
  const std::string& from = upgrade.old_version.role;
  if (finding.evidence.has_case()) {
    return advice_to_scan(
        "Before you replicate between the two versions, check that you store no damaged value:",
        data);
  }
  const bool is_forward = finding.change.has_value();
  const std::vector<std::string> working = upgrade.methods_that(Result::passed, is_forward);
  if (working.empty()) {
    return {is_forward
                ? fmt::format("Stay on {}, or choose a different release. None of the tested "
                              "migration methods works.",
                              from)
                : fmt::format("Keep a backup from {}. Restoring it is the only way to roll back.",
                              from)};
  }
  return {is_forward
              ? fmt::format("When you migrate, copy the data by {}.", listed_with(working, " or "))
              : fmt::format("Keep a backup from {}. To roll back data that was written "
                            "after the upgrade, copy it by {}.",
                            from, listed_with(working, " or ")),
          true};
}

// For a crash, an ACL bypass or a wrong result of the new version.
std::optional<Remedy> remedy_for_risk(const Finding& finding, const Upgrade& upgrade) {
  const std::string& to = upgrade.new_version.role;
  const std::string other_release =
      finding.fixed_in.empty()
          ? "Report the bug to its maintainers, and audit other releases to find one without it."
          : finding.fixed_in + " fixes the bug.";
  const auto forbids = [&](const Finding& one) { return forbids_the_upgrade(one, upgrade); };
  // All bugs that forbid the upgrade get the same words, and so share one step.
  const std::vector<std::string> commands = pf_commands_in(
      forbids(finding) ? filtered(upgrade.report.findings, forbids) : std::vector{finding});
  const std::string command = commands.empty() ? "" : listed_with(commands, " and ") + " ";
  if (forbids(finding)) {
    return Remedy{fmt::format("Do not upgrade to {}: it has the {}bug above. {}", to, command,
                              other_release)};
  }
  if (!is_new_risk(finding)) {
    return has_stopgap(finding) || !finding.fixed_in.empty()
               ? std::nullopt
               : std::optional(Remedy{
                     fmt::format("{} still has the {}bug above. {}", to, command, other_release)});
  }
  const std::string weighed = fmt::format(
      "Do not stay on {}: the bug that the upgrade fixes is worse than the one that it introduces.",
      upgrade.old_version.role);
  return Remedy{finding.fixed_in.empty()
                    ? weighed + " Audit other releases to find one that has neither bug."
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
                      ? "If any of your tools compares or measures the stored bytes of a "
                        "HyperLogLog, adjust it. No data is lost."
                      : kExpectCountsToJump};
  }
  if (finding.is_of_stored_key()) {  // it has scan's remedy, and gets the command for a repair
    return std::nullopt;
  }
  if (signature.kind == Kind::migration) {
    return finding.needs ? std::nullopt
                         : std::optional(remedy_for_transfer(finding, upgrade, data));
  }
  if (finding.change == Change::fixes) {
    // A fix needs action only if it changes what clients see on valid data.
    return needs_action(finding) && !is_dangerous(signature)
               ? advice_to_check_clients(from)
               : Remedy{fmt::format("Upgrade to {}, which fixes this bug.", to),
                        finding.evidence.confirmed};
  }
  if (!finding.advisory.empty() && finding.change) {
    const std::string least = release_with_every_fix(upgrade.new_version.release);
    return Remedy{fmt::format(
        "{} has {}, so upgrade to {}.", to, finding.advisory,
        least.empty()
            ? "the newest release of a series that is still maintained"
            : least +
                  " or later instead. That release fixes all published HyperLogLog memory bugs")};
  }
  if (!is_reachable(finding)) {
    return std::nullopt;
  }
  if (is_only_in_pfdebug(finding)) {
    return Remedy{"No action is needed, unless one of your tools runs PFDEBUG."};
  }
  if (is_dangerous(signature) || finding.severity <= Severity::high) {
    return remedy_for_risk(finding, upgrade);
  }
  if (finding.evidence.has_case() && !is_valid_data(signature.input)) {
    return advice_to_scan(
        "The two versions differ only on damaged values and invalid arguments, so check that you "
        "store no damaged value:",
        data);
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
      if (finding.is_of_stored_key() && !is_by_design(finding)) {
        finding.remedies.push_back(
            {.text = "Generate a repair script for the damaged keys with this command, and then "
                     "run the script as its output explains:",
             .shell_commands = {
                 shell_command({"hllcheck", "scan", data, "--repair", "repair.redis"})}});
      }
    }
  }
}

}  // namespace hllcheck::conformance
