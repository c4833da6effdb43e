// The audit of one upgrade. It shares no server and no result with the audit of another candidate.
#pragma once

#include "conformance/audit/parts.hpp"
#include "conformance/audit/workload/traffic.hpp"

namespace hllcheck::conformance {

/// Call its functions in the order in which they are declared.
class UpgradeRun {
 public:
  /// `targets` holds the old version and the new one. Throws CheckError if they cannot be tested.
  UpgradeRun(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options);

  /// All that needs neither the user's keys nor their traffic.
  void examine();
  /// The servers that get the user's keys and traffic, if the audit got that far and has any.
  std::optional<UpgradeServers> servers_for_user_data();
  void run_traffic(Traffic& traffic);
  /// Finds out who can trigger each bug, and what stops them. `traffic` may be null.
  void find_exposure(Traffic* traffic);
  /// `data` names the source of --data, if there is one.
  Upgrade conclude(const Baseline& baseline, const std::string& data, bool has_traffic);

  [[nodiscard]] const AuditTargets& targets() const { return targets_; }

 private:
  [[nodiscard]] const std::vector<Subject>& subjects() const { return targets_.runner.subjects(); }
  [[nodiscard]] Target& target(std::size_t index) const { return *subjects()[index].target; }

  // Each of these three returns whether the audit goes on.
  bool run_checks();
  bool run_cases(CaseRunner& runner, Survey& survey, bool stops_early);
  bool examine_running_servers(CaseRunner& runner, bool stops_early);

  void prefer_what_running_servers_showed(ServerOutcomes& outcomes);
  void mark_findings_of_stand_ins();
  void measure_costs();
  [[nodiscard]] std::vector<TargetReport> describe_targets() const;

  const AuditOptions& options_;
  Upgrade upgrade_;
  AuditTargets targets_;
  /// By subject.
  std::vector<std::vector<Advisory>> advisories_;
  Survey survey_;
  bool goes_on_ = false;

  // The results of the running servers that have a stand-in.
  std::vector<std::vector<Advisory>> advisories_of_running_;
  std::map<std::size_t, std::vector<CheckOutcome>> outcomes_of_running_;
  Survey running_survey_;
  /// The ids of findings and checks.
  std::vector<std::string> seen_without_stand_in_;
};

}  // namespace hllcheck::conformance
