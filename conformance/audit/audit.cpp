#include "conformance/audit/audit.hpp"

#include "conformance/audit/advice/advice.hpp"
#include "conformance/audit/upgrade_run.hpp"

namespace hllcheck::conformance {
namespace {

// One new version. It has no run if that could not even start.
struct Candidate {
  TargetFacts facts;
  std::unique_ptr<UpgradeRun> run;
  std::string error;
};

// What one server lacks or gets wrong decides which cases run beside it. So each candidate meets
// the old version alone.
std::vector<Candidate> examine_each(std::vector<std::unique_ptr<Target>> targets,
                                    std::span<const std::string> roles,
                                    const AuditOptions& options) {
  std::vector<Candidate> candidates;
  for (std::size_t i = kTo; i < targets.size(); ++i) {
    if (targets.size() > 2) {
      options.progress->say("Auditing the upgrade to " + roles[i]);
    }
    Candidate& candidate = candidates.emplace_back(Candidate{targets[i]->facts()});
    std::vector<std::unique_ptr<Target>> pair;
    pair.push_back(i + 1 < targets.size() ? targets[kFrom]->clone_as_opened()
                                          : std::move(targets[kFrom]));
    pair.push_back(std::move(targets[i]));
    candidate.error = error_in([&] {
                        candidate.run = std::make_unique<UpgradeRun>(std::move(pair), options);
                        candidate.run->examine();
                      }).value_or("");
  }
  return candidates;
}

void examine_data_and_traffic(std::span<UpgradeRun* const> runs, const DataSource& data,
                              Traffic* traffic, const AuditOptions& options) {
  std::vector<UpgradeServers> upgrades;
  for (UpgradeRun* run : runs) {
    if (const auto servers = data ? run->servers_for_user_data() : std::nullopt) {
      upgrades.push_back(*servers);
    }
  }
  if (!upgrades.empty()) {
    audit_user_data(upgrades, data, options, [&](const StoredValue& value) {
      if (traffic != nullptr) {
        traffic->start_from(value);
      }
    });
  }
  for (UpgradeRun* run : runs) {
    if (traffic != nullptr) {
      run->run_traffic(*traffic);
    }
    run->find_exposure(traffic);
  }
}

Upgrade not_examined(const Candidate& candidate, const TargetFacts& from,
                     std::span<const std::string> roles, std::size_t index) {
  const TargetFacts& to = candidate.facts;
  Upgrade upgrade{.old_version = {from.name, roles[kFrom], from.version},
                  .new_version = {to.name, roles[index], to.version}};
  upgrade.report.targets = {{from.name, from.version}, {to.name, to.version}};
  upgrade.report.counts = {{"cases", 0}, {"commands", 0}};
  upgrade.report.add_gap({"The whole audit", candidate.error});
  decide(upgrade, {});
  return upgrade;
}

// In the order of the arguments, and then the stand-ins.
std::vector<TargetReport> targets_of(const Audit& audit) {
  std::vector<TargetReport> named{audit.report.targets[kFrom]};
  std::vector<TargetReport> stand_ins;
  for (const Upgrade& upgrade : audit.upgrades) {
    named.push_back(upgrade.report.targets[kTo]);
    for (const TargetReport& one : std::span(upgrade.report.targets).subspan(kTo + 1)) {
      if (!contains(mapped(stand_ins, &TargetReport::name), one.name)) {
        stand_ins.push_back(one);
      }
    }
  }
  extend(named, stand_ins);
  return named;
}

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
  const Clock::time_point start = Clock::now();
  const TargetFacts from = targets[kFrom]->facts();
  const std::vector<std::string> roles = roles_of(targets);
  const std::vector<Candidate> candidates = examine_each(std::move(targets), roles, options);
  std::vector<UpgradeRun*> runs =
      mapped(candidates, [](const Candidate& one) { return one.run.get(); });
  std::erase(runs, nullptr);
  if (runs.empty()) {
    throw_if_interrupted();
    throw CheckError(candidates.front().error);
  }
  examine_data_and_traffic(runs, data, traffic, options);

  Audit audit;
  for (const Candidate& one : candidates) {
    audit.upgrades.push_back(
        one.run ? one.run->conclude(baseline, data ? data->about.name : "", traffic != nullptr)
                : not_examined(one, from, roles, kTo + audit.upgrades.size()));
  }
  for (const UpgradeRun* run : runs) {
    for (const StandInUse& use : run->targets().stand_ins) {
      add_once(audit.stand_ins, use);
    }
  }
  audit.best = best_of(audit.upgrades);
  const UpgradeRun* best = candidates[audit.best].run.get();
  audit.configuration = (best != nullptr ? best : runs.front())->targets().configuration;
  audit.report = audit.upgrades[audit.best].report;
  audit.report.seconds = seconds_since(start);
  if (candidates.size() > 1) {
    audit.report.targets = targets_of(audit);
    compare_new_versions(audit.upgrades, std::span(roles).subspan(kTo), audit.best, audit.report);
  }
  return audit;
}

}  // namespace hllcheck::conformance
