#include <fmt/format.h>

#include "conformance/audit/advice/advice.hpp"
#include "harness/base/text.hpp"
#include "harness/triage/vulnerabilities.hpp"

namespace hllcheck::conformance {
namespace {

struct Names {
  const std::string& from;
  const std::string& to;
  const std::string& data;
};

Remedy remedy_for_transfer(const Finding& finding, const Upgrade& upgrade, const Names& names) {
  if (finding.evidence.has_case()) {
    return {
        "While the two versions replicate, have no damaged value stored: hllcheck scan finds "
        "them."};
  }
  const bool is_forward = finding.change.has_value();
  const std::vector<std::string> working = upgrade.ways_that(Result::passed, is_forward);
  if (working.empty()) {
    return {is_forward
                ? fmt::format("Stay on {}, or take another release: no way of moving the data was "
                              "seen to work.",
                              names.from)
                : fmt::format("Keep a backup that {} made, as the only way back.", names.from)};
  }
  return {is_forward
              ? fmt::format("Move the data by {} instead.", joined(working, ", or by "))
              : fmt::format(
                    "Keep a backup that {} made. What is written after the move can go back by {}.",
                    names.from, joined(working, ", or by ")),
          true};
}

std::optional<Remedy> lasting_remedy(const Finding& finding, const Upgrade& upgrade,
                                     const Names& names) {
  const Signature& signature = finding.signature;
  if (finding.origin == Origin::workload || signature.kind == Kind::cost) {  // they bring their own
    return std::nullopt;
  }
  if (is_by_design(finding) && touches_valid_data(signature)) {
    return Remedy{signature.kind == Kind::bytes
                      ? "Adjust whatever compares or measures the stored bytes. Nothing is lost."
                      : kExpectAStep};
  }
  if (finding.is_of_stored_key() && !finding.remedies.empty()) {
    return std::nullopt;
  }
  if (finding.is_of_stored_key()) {
    return Remedy{fmt::format(
        "Mend it or set it aside, with the script that hllcheck scan {} --repair FILE writes.",
        names.data)};
  }
  if (signature.kind == Kind::migration) {
    return finding.needs ? std::nullopt
                         : std::optional(remedy_for_transfer(finding, upgrade, names));
  }
  if (finding.change == Change::fixes) {
    return Remedy{fmt::format("Move to {}, which does not have it.", names.to),
                  finding.evidence.confirmed};
  }
  if (!finding.advisory.empty()) {
    const std::string least = release_with_every_fix(upgrade.new_version.release);
    return Remedy{least.empty()
                      ? "Take the newest release of a line that is still maintained."
                      : fmt::format("Take the newest release of its line, and none before "
                                    "{}: that is the first with every published fix.",
                                    least)};
  }
  if (!is_in_reach(finding) || (finding.change == Change::remains && !finding.remedies.empty())) {
    return std::nullopt;
  }
  if (is_dangerous(signature) || finding.severity <= Severity::high) {
    return Remedy{fmt::format(
        "{}ake a release that does not have it: hllcheck replay tries it on each. Report it to "
        "those who make {}.",
        finding.change == Change::breaks ? "Stay on " + names.from + ", or t" : "T", names.to)};
  }
  if (finding.evidence.has_case() && !is_valid_data(signature.input) &&
      (signature.command != "PFDEBUG" || signature.field == kAcceptanceField)) {
    return Remedy{
        "Run hllcheck scan, to see that you store no damaged value. Only those, and wrong calls, "
        "are treated otherwise."};
  }
  return checking_reliance(names.from);
}

}  // namespace

void add_remedies(Upgrade& upgrade, const std::string& data) {
  const Names names{upgrade.old_version.role, upgrade.new_version.role, data};
  for (std::vector<Finding>* findings : {&upgrade.report.findings, &upgrade.report.warnings}) {
    for (Finding& finding : *findings) {
      if (std::optional<Remedy> remedy = lasting_remedy(finding, upgrade, names)) {
        finding.remedies.insert(finding.remedies.begin(), std::move(*remedy));
      }
    }
  }
}

}  // namespace hllcheck::conformance
