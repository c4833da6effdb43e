#include "conformance/audit/remedies.hpp"

#include <fmt/format.h>

#include "harness/base/text.hpp"
#include "harness/triage/published_faults.hpp"

namespace hllcheck {
namespace {

struct Names {
  const std::string& from;
  const std::string& to;
  const std::string& data;
};

Remedy remedy_for_transfer(const Finding& finding, const Move& move, const Names& names) {
  if (finding.evidence.has_case()) {
    return {
        "While the two versions replicate, have no damaged value stored: hllcheck scan finds "
        "them."};
  }
  const bool is_forward = finding.change.has_value();
  const std::vector<std::string> working = ways_that(Result::passed, move, is_forward);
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

std::optional<Remedy> lasting_remedy(const Finding& finding, const Move& move, const Names& names) {
  const Signature& signature = finding.signature;
  const bool is_out_of_reach = finding.needs && !finding.needs->is_reachable;
  if (finding.id == "data.count-changes" ||
      (is_by_design(finding) && touches_valid_data(signature))) {
    return Remedy{signature.kind == Kind::bytes
                      ? "Nothing is lost. Adjust whatever compares or measures the stored bytes."
                      : "Nothing is lost. Tell whoever reads these counts to expect a step on the "
                        "day of the move, and allow for it in alerts."};
  }
  if (finding.is_of_stored_key() && !finding.remedies.empty()) {  // a scan's
    return std::nullopt;
  }
  if (finding.is_of_stored_key()) {
    return Remedy{fmt::format(
        "Mend it or set it aside, with the script that hllcheck scan {} --repair FILE writes.",
        names.data)};
  }
  if (signature.kind == Kind::migration) {
    return finding.remedies.empty() ? std::optional(remedy_for_transfer(finding, move, names))
                                    : std::nullopt;
  }
  if (finding.change == Change::fixes) {
    return Remedy{fmt::format("Move to {}, which does not have it.", names.to),
                  finding.evidence.confirmed};
  }
  if (!finding.advisory.empty()) {
    return Remedy{
        fmt::format("Take a release that has the fix: {}.", releases_that_fix(finding.advisory))};
  }
  if (is_out_of_reach || (finding.change == Change::remains && !finding.remedies.empty())) {
    return std::nullopt;
  }
  if (is_dangerous(signature) || finding.severity <= Severity::high) {
    return Remedy{fmt::format(
        "{}ake a release that does not have it: hllcheck replay tries it on each. Report it to "
        "those who make {}.",
        finding.change == Change::breaks ? "Stay on " + names.from + ", or t" : "T", names.to)};
  }
  if (finding.evidence.has_case() && !is_valid_data(signature.input)) {
    return Remedy{
        "It concerns only damaged values or wrong calls. Run hllcheck scan to see that you store "
        "no such value."};
  }
  return Remedy{"Check whether your application relies on what " + names.from + " does here."};
}

}  // namespace

std::vector<std::string> ways_that(Result result, const Move& move, bool is_forward) {
  std::vector<std::string> titles;
  for (const Migration& migration : move.migrations) {
    if (std::min(is_forward ? migration.forward : migration.back, Result::not_supported) ==
        std::min(result, Result::not_supported)) {
      titles.push_back(migration.title);
    }
  }
  return titles;
}

void add_remedies(Move& move, std::span<const Subject> subjects, const std::string& data) {
  const Names names{subjects[kFrom].role, subjects[move.to].role, data};
  for (std::vector<Finding>* findings : {&move.report.findings, &move.report.warnings}) {
    for (Finding& finding : *findings) {
      if (std::optional<Remedy> remedy = lasting_remedy(finding, move, names)) {
        finding.remedies.insert(finding.remedies.begin(), std::move(*remedy));
      }
    }
  }
}

}  // namespace hllcheck
