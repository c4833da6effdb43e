#include "conformance/audit/audit.hpp"

#include <future>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/exposure/exposure.hpp"
#include "conformance/audit/migration/migration.hpp"
#include "conformance/audit/parts.hpp"
#include "conformance/audit/workload/workload.hpp"

namespace hllcheck::conformance {
namespace {

Version version_of(const Subject& subject) {
  return {subject.facts().name, subject.role, subject.facts().version};
}

class AuditRun {
 public:
  AuditRun(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options)
      : options_(options),
        targets_(prepare_targets(std::move(targets), options, common_)),
        upgrades_(subjects().size() - 1),
        advisories_(subjects().size(), unchecked_advisories("the audit stopped first")),
        advisories_of_running_(advisories_) {
    for (std::size_t i = 0; i < upgrades_.size(); ++i) {
      upgrades_[i].to = i + 1;
    }
  }

  void examine(const DataSource& data, Traffic* traffic) {
    const bool stops_early = targets_.hangs_at_once || options_.fails_fast;
    if (targets_.as_named && !examine_running_servers(*targets_.as_named, stops_early)) {
      return;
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
    std::vector<std::future<std::vector<MigrationOutcome>>> migrations;
    for (const Upgrade& upgrade : upgrades_) {
      migrations.push_back(std::async(when, try_migrations, runner.clone(), upgrade.to, context));
    }
    if (!run_cases(runner, survey_, stops_early)) {
      return;
    }
    measure_costs();
    options_.progress->show("Waiting for replicas and files", 0, 1);
    advisories_ = advisories.get();
    ServerOutcomes outcomes = server_checks.get();
    prefer_what_running_servers_showed(outcomes);
    for (Upgrade& upgrade : upgrades_) {
      record_advisories(upgrade, advisories_[kFrom], advisories_[upgrade.to]);
      compare_server_checks(outcomes, upgrade);
      report_migrations(migrations[upgrade.to - 1].get(), upgrade);
      if (counts_change(upgrade.report)) {
        upgrade.report.attempt("How far counts move", [&] {
          upgrade.shifts = measure_shifts(target(kFrom), target(upgrade.to), options_);
        });
      }
    }
    examine_data_and_traffic(data, traffic);
  }

  Audit conclude(const Baseline& baseline, const std::string& data, bool has_traffic) && {
    const std::vector<TargetReport> targets = describe_targets();
    for (Upgrade& upgrade : upgrades_) {
      Report& report = upgrade.report;
      report.take_in(common_);
      report.targets = targets;
      report.threshold = options_.fail_on;
      report.seed = options_.seed;
      report.holds_user_data = options_.shows_values;
      record_coverage(upgrade, subjects(), survey_.tally());
      if (targets_.as_named) {
        record_running_coverage(upgrade, running_survey_.tally());
        mark_findings_of_stand_ins(upgrade);
      }
      report_configuration(targets_.configuration, upgrade);
    }
    measure_exposure(targets_.runner, targets_.configuration.clients, upgrades_, options_);
    for (Upgrade& upgrade : upgrades_) {
      add_remedies(upgrade, data);
      upgrade.report.settle(baseline);
      give_answers(upgrade, survey_.tally());
      add_error_plot(upgrade.report, targets_.errors, false);
      upgrade.report.scope = scope_text(targets_, has_tried_keys_, !data.empty(), has_traffic);
      decide(upgrade, advisories_[upgrade.to], has_tried_keys_);
    }
    const std::size_t best = best_of(upgrades_);
    if (upgrades_.size() > 1) {
      compare_new_versions(upgrades_, best);
    }
    upgrades_[best].report.seconds = seconds_since(start_);
    return {std::move(upgrades_), best, std::move(targets_.configuration), targets_.stand_ins};
  }

 private:
  [[nodiscard]] const std::vector<Subject>& subjects() const { return targets_.runner.subjects(); }
  [[nodiscard]] Target& target(std::size_t index) const { return *subjects()[index].target; }

  // Returns whether the audit goes on.
  bool run_cases(CaseRunner& runner, Survey& survey, bool stops_early) {
    const Generator generator(options_.seed, options_.random_cases, options_.sweeps);
    std::vector<Reproduction> once = triage_set_up(runner, common_);
    const bool ran = common_.attempt("The rest of the cases",
                                     [&] { survey.run(runner, generator, options_, stops_early); });
    std::vector<Reproduction> found =
        triage_cases(runner, observations_to_report(survey.observations(), runner), common_,
                     options_, &generator);
    extend(found, once);
    for (Upgrade& upgrade : upgrades_) {
      upgrade.old_version = version_of(runner.subjects()[kFrom]);
      upgrade.new_version = version_of(runner.subjects()[upgrade.to]);
      classify(runner, found, upgrade);
    }
    if (ran && !survey.tally().is_whole) {
      common_.add_gap({"All that comes after the first difference",
                       targets_.hangs_at_once ? "a candidate hangs on the plainest case"
                                              : "left out because of --fail-fast"});
    }
    return !ran || survey.tally().is_whole;
  }

  // A running server gets all that the safety rule allows, since its stand-in may differ from it.
  bool examine_running_servers(CaseRunner& runner, bool stops_early) {
    const bool goes_on = run_cases(runner, running_survey_, stops_early);
    for (const Upgrade& upgrade : upgrades_) {
      extend(seen_without_stand_in_, mapped(upgrade.report.findings, &Finding::id));
    }
    for (const StandInUse& use : goes_on ? targets_.stand_ins : std::vector<StandInUse>()) {
      outcomes_of_running_[use.index] =
          run_server_checks({runner.subjects()[use.index].clone(), options_.timeout}, options_)
              .front();
      advisories_of_running_[use.index] = check_advisories(runner, use.index, options_.advisories);
    }
    return goes_on;
  }

  void prefer_what_running_servers_showed(ServerOutcomes& outcomes) {
    for (const auto& [index, of_running] : outcomes_of_running_) {
      extend(seen_without_stand_in_, prefer_tested(outcomes[index], of_running));
      prefer_proven(advisories_[index], advisories_of_running_[index]);
    }
  }

  void mark_findings_of_stand_ins(Upgrade& upgrade) const {
    for (const StandInUse& use : targets_.stand_ins) {
      for (auto* findings :
           {&upgrade.report.findings, &upgrade.report.warnings, &upgrade.report.quirks}) {
        for (Finding& finding : *findings) {
          if ((use.index == kFrom || use.index == upgrade.to) &&
              !contains(seen_without_stand_in_, finding.id)) {
            finding.remarks.push_back({"stand_in", use.name, "seen with a stand-in"});
          }
        }
      }
    }
  }

  void measure_costs() {
    for (Upgrade& upgrade : upgrades_) {
      options_.progress->show("Measuring costs", upgrade.to - 1, upgrades_.size());
      const std::string why_not = targets_.why_no_costs(upgrade.to);
      if (!why_not.empty()) {
        upgrade.report.leave_out("Costs in time, memory and replicated bytes", why_not, false);
        continue;
      }
      upgrade.report.attempt("Costs", [&] {
        compare_usual_costs(target(kFrom), target(upgrade.to), options_, upgrade);
      });
    }
  }

  void examine_data_and_traffic(const DataSource& data, Traffic* traffic) {
    if ((data || traffic != nullptr) && targets_.runner.has_shared_server()) {
      common_.add_gap(
          {"Your own keys and traffic", "they go only to servers that hllcheck starts"});
      return;
    }
    const auto preload = [&](const StoredValue& value) {
      if (traffic != nullptr) {
        traffic->start_from(value);
      }
    };
    if (data) {
      common_.attempt("Your own keys", [&] {
        has_tried_keys_ =
            audit_user_data(targets_.runner.clone(), data, options_, upgrades_, preload);
      });
    }
    for (Upgrade& upgrade : traffic != nullptr ? std::span(upgrades_) : std::span<Upgrade>()) {
      Workload workload{
          options_, *traffic, {&target(kFrom), &target(upgrade.to)}, options_.shows_values};
      workload.measures_costs = targets_.why_no_costs(upgrade.to).empty();
      compare_workload(workload, upgrade);
    }
  }

  // In the order of the arguments, and then the stand-ins.
  [[nodiscard]] std::vector<TargetReport> describe_targets() const {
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

  const AuditOptions& options_;
  Clock::time_point start_ = Clock::now();
  /// The results that apply to every upgrade.
  Results common_;
  AuditTargets targets_;
  std::vector<Upgrade> upgrades_;
  /// By subject.
  std::vector<std::vector<Advisory>> advisories_;
  Survey survey_;
  bool has_tried_keys_ = false;

  // The results of the running servers that have a stand-in.
  std::vector<std::vector<Advisory>> advisories_of_running_;
  std::map<std::size_t, std::vector<CheckOutcome>> outcomes_of_running_;
  Survey running_survey_;
  /// The ids of findings and checks.
  std::vector<std::string> seen_without_stand_in_;
};

}  // namespace

Audit audit(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options,
            Traffic* traffic, const Baseline& baseline) {
  for (const std::unique_ptr<Target>& target : targets) {
    if (options.advisories.probes) {
      require_safe_to_probe(*target);
    }
  }
  const DataSource data =
      options.data.name.empty() ? DataSource() : open_source(options.data, *options.progress);
  AuditRun run(std::move(targets), options);
  run.examine(data, traffic);
  return std::move(run).conclude(baseline, data ? data->about.name : "", traffic != nullptr);
}

}  // namespace hllcheck::conformance
