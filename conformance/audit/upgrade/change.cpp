#include "conformance/audit/upgrade/upgrade.hpp"

namespace hllcheck::conformance {
namespace {

void add_with_change(std::vector<Finding>& all, Finding finding, Change change) {
  finding.change = change;
  finding.severity = severity_of(finding);
  // Different crashes with the same id stay separate. Of other findings that share an id, only the
  // worst is kept.
  const auto same = std::ranges::find_if(all, [&](const Finding& other) {
    return other.id == finding.id &&
           (!finding.signature.is_failure() ||
            (other.change == change && fault_of(other).crashes_like(fault_of(finding))));
  });
  if (same == all.end()) {
    all.push_back(std::move(finding));
  } else if (change < same->change) {
    *same = std::move(finding);
  }
}

}  // namespace

Presences seen_on(bool is_new, Presence on_other) {
  return is_new ? Presences{on_other, Presence::present} : Presences{Presence::present, on_other};
}

bool fail_alike(const Finding& one, const Finding& other) {
  return one.signature.is_fatal() ? fault_of(one).fails_like(fault_of(other))
                                  : one.signature == other.signature;
}

std::optional<Change> change_of(Presences presences) {
  if (presences.new_version == Presence::present) {
    return presences.old_version == Presence::absent ? Change::breaks : Change::remains;
  }
  if (presences.old_version != Presence::present) {
    return Change::changes;
  }
  return presences.new_version == Presence::absent ? std::optional(Change::fixes) : std::nullopt;
}

void record_finding(Upgrade& upgrade, Finding finding, Presences presences) {
  Report& report = upgrade.report;
  const std::optional<Change> change = change_of(presences);
  const bool is_shared = change == Change::remains && presences.old_version == Presence::present;
  if (is_shared) {
    finding.targets = {upgrade.old_version.name, upgrade.new_version.name};
  } else if (!change || change == Change::remains) {
    const Version& other = upgrade.version(!change);
    finding.remarks.push_back({"untested_on", other.name, "not tested on " + other.role});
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
