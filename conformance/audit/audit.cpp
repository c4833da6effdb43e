#include "conformance/audit/audit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/cost/usual_costs.hpp"
#include "conformance/audit/exposure/exposure.hpp"
#include "conformance/audit/lineup.hpp"
#include "conformance/audit/migration/migration.hpp"
#include "conformance/audit/parts.hpp"
#include "conformance/audit/workload/workload.hpp"
#include "conformance/spec/check/context.hpp"
#include "harness/report/costs.hpp"
#include "harness/system/parallel.hpp"

namespace hllcheck::conformance {
namespace {

// Others may turn out to be incidental, which only their shrunk cases show.
bool is_settled(const Signature& signature) {
  return is_valid_data(signature.input) || signature.input == hll::InputClass::wrapping_total;
}

// Where only the old version departs from its profile, the two differ, and that is observed
// already. Where all fail alike, the report shows the new version's case.
std::vector<Observation> those_reported(std::vector<Observation> all, const CaseRunner& runner) {
  std::erase_if(all, [](const Observation& one) {
    return one.comparison == Comparison{kFrom} && !one.signature.is_failure();
  });
  for (Observation& one : all) {
    const auto is_same = [&](const Observation& other) {
      return !other.comparison.against && !other.spares_the_first &&
             other.occurrences.front().fault().is_same_as(one.occurrences.front().fault());
    };
    one.needs_shrinking =
        one.comparison != Comparison{kFrom} || !is_settled(one.signature) ||
        static_cast<std::size_t>(std::ranges::count_if(all, is_same)) < runner.subjects().size();
    // A new bug must not shrink into one that the old version has as well.
    if (one.spares_the_first) {
      one.is_alike = [own = std::make_shared<CaseRunner>(runner.clone()),
                      crash = one.occurrences.front().fault().crash](const Case& smaller,
                                                                     const Difference& difference) {
        return !fails_alike(own->run(smaller, {.stepwise = true}, Comparison{kFrom}), kFrom,
                            difference, crash);
      };
    }
  }
  return all;
}

class AuditRun {
 public:
  AuditRun(std::vector<std::unique_ptr<Target>> targets, const AuditOptions& options)
      : options_(options),
        progress_(*options.progress),
        lineup_(line_up(std::move(targets), options, common_)),
        upgrades_(subjects().size() - 1),
        advisories_(subjects().size(), unchecked_advisories("the audit stopped first")),
        advisories_of_running_(advisories_) {
    for (std::size_t i = 0; i < upgrades_.size(); ++i) {
      upgrades_[i].to = i + 1;
    }
  }

  void examine(const DataSource& data, Traffic* traffic) {
    const bool stops_early = lineup_.hangs_at_once || options_.fails_fast;
    if (lineup_.as_named && !examine_running_servers(*lineup_.as_named, stops_early)) {
      return;
    }
    // These mostly wait, so they run beside the cases. But on a running server they would disturb
    // them, and an audit that stops early does not get to them.
    const std::launch when = stops_early || lineup_.runner.has_shared_server()
                                 ? std::launch::deferred
                                 : std::launch::async;
    CaseRunner& runner = lineup_.runner;
    auto advisories = std::async(when, advisories_under, runner.clone(), options_.advisories,
                                 std::cref(lineup_.configuration));
    auto server_checks = std::async(when, run_server_checks, runner.clone(), options_.seed);
    std::vector<std::future<std::vector<MigrationOutcome>>> migrations;
    for (const Upgrade& upgrade : upgrades_) {
      migrations.push_back(
          std::async(when, try_migrations, runner.clone(), upgrade.to, options_.seed));
    }
    if (!run_cases(runner, survey_, stops_early)) {
      return;
    }
    measure_costs();
    progress_.show("Waiting for replicas and files", 0, 1);
    advisories_ = advisories.get();
    ServerOutcomes outcomes = server_checks.get();
    prefer_what_running_servers_showed(outcomes);
    for (Upgrade& upgrade : upgrades_) {
      record_advisories(upgrade, advisories_[kFrom], advisories_[upgrade.to]);
      compare_server_checks(outcomes, upgrade);
      report_migrations(migrations[upgrade.to - 1].get(), subjects(), upgrade);
      if (counts_change(upgrade.report)) {
        upgrade.report.attempt("How far counts move", [&] {
          upgrade.shifts = measure_shifts(*subjects()[kFrom].target, *subjects()[upgrade.to].target,
                                          options_.seed, options_.timeout);
        });
      }
    }
    examine_users_own(data, traffic);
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
      if (lineup_.as_named) {
        record_running_coverage(upgrade, running_survey_.tally());
        mark_findings_of_stand_ins(upgrade);
      }
      report_configuration(lineup_.configuration, subjects(), upgrade);
    }
    measure_exposure();
    const Scope scope{scope_text(lineup_, has_tried_keys_, !data.empty(), has_traffic),
                      has_tried_keys_};
    for (Upgrade& upgrade : upgrades_) {
      add_remedies(upgrade, data);
      upgrade.report.settle(baseline);
      give_answers(upgrade, survey_.tally());
      add_tables(upgrade);
      decide(upgrade, advisories_[upgrade.to], scope);
    }
    const std::size_t best = best_of(upgrades_);
    if (upgrades_.size() > 1) {
      compare_new_versions(upgrades_, best);
    }
    upgrades_[best].report.seconds = seconds_since(start_);
    return {std::move(upgrades_), best, std::move(lineup_.configuration), lineup_.stand_ins};
  }

 private:
  [[nodiscard]] const std::vector<Subject>& subjects() const { return lineup_.runner.subjects(); }

  // Says whether the audit goes on.
  bool run_cases(CaseRunner& runner, Survey& survey, bool stops_early) {
    const Generator generator(options_.seed, options_.random_cases, options_.sweeps);

    std::vector<Reproduction> once = triage_set_up(runner, common_);
    const bool ran = common_.attempt("The rest of the cases",
                                     [&] { survey.run(runner, generator, options_, stops_early); });
    std::vector<Reproduction> found = triage_cases(
        runner, those_reported(survey.observations(), runner), common_, options_, &generator);
    extend(found, once);
    for (Upgrade& upgrade : upgrades_) {
      upgrade.old_version = version_of(runner.subjects()[kFrom]);
      upgrade.new_version = version_of(runner.subjects()[upgrade.to]);
      classify(runner, found, upgrade);
    }
    if (ran && !survey.tally().is_whole) {
      common_.add_gap({"All that comes after the first difference",
                       lineup_.hangs_at_once ? "a candidate hangs on the plainest case"
                                             : "left out because of --fail-fast"});
    }
    return !ran || survey.tally().is_whole;
  }

  // A running server gets all that the safety rule allows, since its stand-in may differ from it.
  bool examine_running_servers(CaseRunner& runner, bool stops_early) {
    const bool goes_on = run_cases(runner, running_survey_, stops_early);
    for (const Upgrade& upgrade : upgrades_) {
      for (const Finding& finding : upgrade.report.findings) {
        seen_without_stand_in_.insert(finding.id);
      }
    }
    for (const StandInUse& use : goes_on ? lineup_.stand_ins : std::vector<StandInUse>()) {
      outcomes_of_running_[use.place] =
          run_server_checks({runner.subjects()[use.place].clone(), options_.timeout}, options_.seed)
              .front();
      advisories_of_running_[use.place] = check_advisories(runner, use.place, options_.advisories);
    }
    return goes_on;
  }

  void prefer_what_running_servers_showed(ServerOutcomes& outcomes) {
    for (const auto& [place, of_running] : outcomes_of_running_) {
      const std::vector<std::string> ids = prefer_tested(outcomes[place], of_running);
      seen_without_stand_in_.insert(ids.begin(), ids.end());
      prefer_proven(advisories_[place], advisories_of_running_[place]);
    }
  }

  void mark_findings_of_stand_ins(Upgrade& upgrade) const {
    for (const StandInUse& use : lineup_.stand_ins) {
      for (auto* findings :
           {&upgrade.report.findings, &upgrade.report.warnings, &upgrade.report.quirks}) {
        for (Finding& finding : *findings) {
          if ((use.place == kFrom || use.place == upgrade.to) &&
              !seen_without_stand_in_.contains(finding.id)) {
            finding.remarks.push_back({"stand_in", use.name, "seen with a stand-in"});
          }
        }
      }
    }
  }

  void measure_costs() {
    for (Upgrade& upgrade : upgrades_) {
      progress_.show("Measuring costs", upgrade.to - 1, upgrades_.size());
      const std::string why_not = lineup_.why_costs_mean_nothing(upgrade.to);
      if (!why_not.empty()) {
        upgrade.report.leave_out("Costs in time, memory and replicated bytes", why_not, false);
        continue;
      }
      upgrade.report.attempt("Costs", [&] {
        compare_usual_costs(*subjects()[kFrom].target, *subjects()[upgrade.to].target,
                            options_.timeout, upgrade);
      });
    }
  }

  void examine_users_own(const DataSource& data, Traffic* traffic) {
    if ((data || traffic != nullptr) && lineup_.runner.has_shared_server()) {
      common_.add_gap(
          {"Your own keys and traffic", "they go only to servers that hllcheck starts"});
      return;
    }
    if (data) {
      common_.attempt("Your own keys", [&] {
        has_tried_keys_ = audit_user_data(lineup_.runner.clone(), data, options_, upgrades_,
                                          [&](const StoredValue& value) {
                                            if (traffic != nullptr) {
                                              traffic->start_from(value);
                                            }
                                          });
      });
    }
    for (Upgrade& upgrade : traffic != nullptr ? std::span(upgrades_) : std::span<Upgrade>()) {
      compare_workload(*traffic,
                       {*subjects()[kFrom].target, *subjects()[upgrade.to].target, options_.timeout,
                        options_.shows_values, lineup_.why_costs_mean_nothing(upgrade.to).empty()},
                       upgrade, progress_);
    }
  }

  // In the order of the arguments, and then the stand-ins.
  [[nodiscard]] std::vector<TargetReport> describe_targets() const {
    std::vector<TargetReport> targets;
    for (std::size_t i = 0; i < subjects().size(); ++i) {
      targets.push_back(describe_target(subjects()[i]));
      targets.back().advisories = advisories_[i];
    }
    for (const StandInUse& use : lineup_.stand_ins) {
      TargetReport running = describe_target(lineup_.as_named.value().subjects()[use.place]);
      running.advisories = advisories_of_running_[use.place];
      targets.push_back(std::exchange(targets[use.place], std::move(running)));
    }
    return targets;
  }

  // On the side that has the bug, and on the new version if both have.
  void measure_exposure() {
    progress_.show("Measuring exposure", 0, upgrades_.size());
    std::deque<ExposureMeter> meters;
    for (std::size_t i = 0; i < subjects().size(); ++i) {
      meters.emplace_back(lineup_.runner.clone(), i, lineup_.configuration.clients[i]);
    }
    in_parallel(upgrades_.size(), options_.jobs, [&](std::size_t i) {
      Upgrade& upgrade = upgrades_[i];
      for (auto* findings : {&upgrade.report.findings, &upgrade.report.warnings}) {
        for (Finding& finding : *findings) {
          const bool is_on_old = finding.change.value_or(Change::fixes) == Change::fixes;
          upgrade.report.attempt("What some faults need",
                                 [&] { meters[is_on_old ? kFrom : upgrade.to].measure(finding); });
        }
      }
    });
  }

  void add_tables(Upgrade& upgrade) const {
    Report& report = upgrade.report;
    add_error_plot(report, lineup_.errors, false);
    for (const auto& [shifts, title, noun] :
         {std::tuple(&upgrade.shifts, "How far counts move", "counts"),
          {&upgrade.own_shifts, "How far the counts of your keys move", "keys"}}) {
      if (shifts->any()) {
        report.tables.push_back(shifts->table(title, noun));
      }
    }
    if (!report.costs.empty()) {
      report.tables.push_back(
          cost_table(report.costs, upgrade.old_version.role, upgrade.new_version.role));
    }
  }

  const AuditOptions& options_;
  Progress& progress_;
  Clock::time_point start_ = Clock::now();
  /// What holds for every upgrade.
  Results common_;
  Lineup lineup_;
  std::vector<Upgrade> upgrades_;
  /// By subject.
  std::vector<std::vector<Advisory>> advisories_;
  Survey survey_;
  bool has_tried_keys_ = false;

  // Of running servers that have a stand-in.
  std::vector<std::vector<Advisory>> advisories_of_running_;
  std::map<std::size_t, std::vector<CheckOutcome>> outcomes_of_running_;
  Survey running_survey_;
  std::set<std::string> seen_without_stand_in_;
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
