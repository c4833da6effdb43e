#include "conformance/audit/upgrade/change.hpp"

#include <algorithm>

namespace hllcheck::conformance {
namespace {

void add_with_change(std::vector<Finding>& all, Finding finding, Change change) {
  finding.change = change;
  finding.severity = severity_of(finding);
  const auto same =
      std::ranges::find_if(all, [&](const Finding& other) { return other.id == finding.id; });
  if (same == all.end()) {
    all.push_back(std::move(finding));
  } else if (change < same->change) {  // a fix under the same id does not hide what is broken
    *same = std::move(finding);
  }
}

}  // namespace

Presences seen_on(bool is_candidate, Presence on_the_other) {
  return is_candidate ? Presences{on_the_other, Presence::present}
                      : Presences{Presence::present, on_the_other};
}

bool is_same_bug(const Signature& one, const Signature& other) {
  return (one.is_fatal() && other.is_fatal()) || one == other;
}

std::optional<Change> change_of(Presences presences) {
  if (presences.candidate == Presence::present) {
    return presences.today == Presence::absent ? Change::breaks : Change::remains;
  }
  if (presences.today != Presence::present) {
    return Change::changes;
  }
  return presences.candidate == Presence::absent ? std::optional(Change::fixes) : std::nullopt;
}

void record_finding(Move& move, Finding finding, Presences presences) {
  Report& report = move.report;
  const std::optional<Change> change = change_of(presences);
  const bool is_shared = change == Change::remains && presences.today == Presence::present;
  if (is_shared) {
    finding.targets = {move.today.name, move.candidate.name};
  } else if (!change || change == Change::remains) {
    const Version& other = change ? move.today : move.candidate;
    finding.remarks.push_back({"untested_on", other.name, "it was not tried on " + other.role});
  }
  if (change && (change != Change::remains || is_dangerous(finding.signature))) {
    add_with_change(report.findings, std::move(finding), *change);
  } else if (is_shared) {
    finding.severity = Severity::info;
    finding.actual.who = "both";
    report.quirks.push_back(std::move(finding));
  } else if (change && !finding.is_named()) {  // a wrong result may be new, so it counts
    add_with_change(report.findings, std::move(finding), Change::changes);
  } else {
    report.warnings.push_back(std::move(finding));
  }
}

}  // namespace hllcheck::conformance
