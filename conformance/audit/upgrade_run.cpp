#include "conformance/audit/upgrade_run.hpp"

#include <future>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/exposure/exposure.hpp"
#include "conformance/audit/migration/migration.hpp"
#include "conformance/audit/workload/workload.hpp"

namespace hllcheck::conformance {
namespace {

Version version_of(const Subject& subject) {
  return {subject.facts().name, subject.role, subject.facts().version};
}

void name_versions(Upgrade& upgrade, const CaseRunner& runner) {
  upgrade.old_version = version_of(runner.subjects()[kFrom]);
  upgrade.new_version = version_of(runner.subjects()[kTo]);
}

}  // namespace

UpgradeRun::UpgradeRun(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options)
    : options_(options),
      targets_(prepare_targets(std::move(targets), options, upgrade_.report)),
      advisories_(subjects().size(), unchecked_advisories("the audit stopped before this check")),
      advisories_of_running_(advisories_) {
  name_versions(upgrade_, targets_.runner);
}

void UpgradeRun::examine() {
  upgrade_.report.attempt("The rest of the audit", [&] { goes_on_ = run_checks(); });
  targets_.runner = targets_.runner.clone();  // its servers need not wait for other candidates
}

bool UpgradeRun::run_checks() {
  const bool stops_early = targets_.hangs_at_once || options_.fails_fast;
  if (targets_.as_named && !examine_running_servers(*targets_.as_named, stops_early)) {
    return false;
  }
  // These checks mostly wait, so they run in parallel with the cases. They are deferred if they
  // would disturb the cases on a running server, or if the audit may stop before it needs them.
  CaseRunner& runner = targets_.runner;
  const auto when =
      stops_early || runner.has_shared_server() ? std::launch::deferred : std::launch::async;
  const RunContext& context = options_;
  auto advisories = std::async(when, advisories_under, runner.clone(), options_.advisories,
                               std::cref(targets_.configuration));
  auto server_checks = std::async(when, run_server_checks, runner.clone(), context);
  auto migrations = std::async(when, try_migrations, runner.clone(), context);
  if (!run_cases(runner, survey_, stops_early)) {
    return false;
  }
  measure_costs();
  options_.progress->show("Waiting for the replication and persistence checks", 0, 1);
  advisories_ = advisories.get();
  ServerOutcomes outcomes = server_checks.get();
  prefer_what_running_servers_showed(outcomes);
  record_advisories(upgrade_, advisories_[kFrom], advisories_[kTo]);
  compare_server_checks(outcomes, upgrade_);
  report_migrations(migrations.get(), upgrade_);
  if (counts_change(upgrade_.report)) {
    upgrade_.report.attempt("How much the counts change", [&] {
      upgrade_.shifts = measure_shifts(target(kFrom), target(kTo), options_);
    });
  }
  return true;
}

bool UpgradeRun::run_cases(CaseRunner& runner, Survey& survey, bool stops_early) {
  Report& report = upgrade_.report;
  const Generator generator(options_.seed, options_.random_cases, options_.sweeps);
  std::vector<Reproduction> once = triage_set_up(runner, report);
  const bool ran = report.attempt("The rest of the cases",
                                  [&] { survey.run(runner, generator, options_, stops_early); });
  std::vector<Reproduction> found = triage_cases(
      runner, observations_to_report(survey.observations(), runner), report, options_, &generator);
  extend(found, once);
  name_versions(upgrade_, runner);
  classify(runner, survey.observations(), found, upgrade_);
  if (ran && !survey.tally().is_whole) {
    report.add_gap({"Everything after the first difference",
                    targets_.hangs_at_once
                        ? "the new version hangs on PFADD and PFCOUNT of a single element"
                        : "--fail-fast stopped the audit"});
  }
  return !ran || survey.tally().is_whole;
}

// A running server gets all that the safety rule allows, since its stand-in may differ from it.
bool UpgradeRun::examine_running_servers(CaseRunner& runner, bool stops_early) {
  const bool goes_on = run_cases(runner, running_survey_, stops_early);
  seen_without_stand_in_ = mapped(upgrade_.report.findings, &Finding::id);
  for (const StandInUse& use : goes_on ? targets_.stand_ins : std::vector<StandInUse>()) {
    outcomes_of_running_[use.index] =
        run_server_checks({runner.subjects()[use.index].clone(), options_.timeout}, options_)
            .front();
    advisories_of_running_[use.index] = check_advisories(runner, use.index, options_.advisories);
  }
  return goes_on;
}

void UpgradeRun::prefer_what_running_servers_showed(ServerOutcomes& outcomes) {
  for (const auto& [index, of_running] : outcomes_of_running_) {
    extend(seen_without_stand_in_, prefer_tested(outcomes[index], of_running));
    prefer_proven(advisories_[index], advisories_of_running_[index]);
  }
}

void UpgradeRun::measure_costs() {
  options_.progress->show("Measuring costs", 0, 1);
  if (const std::string why_not = targets_.why_no_costs(); !why_not.empty()) {
    upgrade_.report.leave_out("Costs in time, memory and replicated bytes", why_not, false);
    return;
  }
  upgrade_.report.attempt(
      "Costs", [&] { compare_usual_costs(target(kFrom), target(kTo), options_, upgrade_); });
}

std::optional<UpgradeServers> UpgradeRun::servers_for_user_data() {
  if (goes_on_ && targets_.runner.has_shared_server()) {
    upgrade_.report.add_gap(
        {"Your own keys and traffic", "hllcheck sends them only to servers that it starts itself"});
    return std::nullopt;
  }
  return goes_on_ ? std::optional(UpgradeServers{upgrade_, targets_.runner}) : std::nullopt;
}

void UpgradeRun::run_traffic(Traffic& traffic) {
  if (servers_for_user_data()) {
    compare_workload({options_,
                      traffic,
                      {&target(kFrom), &target(kTo)},
                      options_.shows_values,
                      targets_.why_no_costs().empty()},
                     upgrade_);
  }
}

void UpgradeRun::find_exposure(Traffic* traffic) {
  measure_exposure(targets_.runner, targets_.configuration.clients, traffic, options_, upgrade_);
}

void UpgradeRun::mark_findings_of_stand_ins() {
  Report& report = upgrade_.report;
  for (const StandInUse& use : targets_.stand_ins) {
    for (auto* findings : {&report.findings, &report.warnings, &report.quirks}) {
      for (Finding& finding : *findings) {
        if (!contains(seen_without_stand_in_, finding.id)) {
          finding.remarks.push_back(
              {"stand_in", use.name, "seen on a stand-in for the running server"});
        }
      }
    }
  }
}

// The old version, the new version, and then the stand-ins.
std::vector<TargetReport> UpgradeRun::describe_targets() const {
  std::vector<TargetReport> targets;
  for (std::size_t i = 0; i < subjects().size(); ++i) {
    targets.push_back(describe_target(subjects()[i]));
    targets.back().advisories = advisories_[i];
  }
  for (const StandInUse& use : targets_.stand_ins) {
    TargetReport running = describe_target(targets_.as_named.value().subjects()[use.index]);
    running.advisories = advisories_of_running_[use.index];
    targets.push_back(std::exchange(targets[use.index], std::move(running)));
  }
  return targets;
}

Upgrade UpgradeRun::conclude(const Baseline& baseline, const std::string& data, bool has_traffic) {
  Report& report = upgrade_.report;
  // After an interrupt, even a version whose own checks ended was not compared with all the others.
  report.attempt("The rest of the audit", throw_if_interrupted);
  report.targets = describe_targets();
  report.threshold = options_.fail_on;
  report.seed = options_.seed;
  report.holds_user_data = options_.shows_values;
  record_coverage(upgrade_, subjects(), survey_.tally());
  if (targets_.as_named) {
    record_running_coverage(upgrade_, running_survey_.tally());
    mark_findings_of_stand_ins();
  }
  report_configuration(targets_.configuration, upgrade_);
  add_remedies(upgrade_, data);
  report.settle(baseline);
  give_answers(upgrade_, survey_.tally());
  add_error_plot(report, targets_.errors, false);
  report.scope = scope_text(targets_, upgrade_.has_tried_keys, !data.empty(), has_traffic);
  decide(upgrade_, advisories_[kTo]);
  return std::move(upgrade_);
}

}  // namespace hllcheck::conformance
