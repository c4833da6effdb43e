#include "conformance/audit/workload/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "conformance/audit/cost/judge_costs.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

constexpr int kWorkloadConfirmations = 3;
// A first call takes a page fault or two, which in a short capture is most of the time.
constexpr double kLeastWorkloadMicroseconds = 1000;

std::vector<SizedCost> time_in(const WorkloadCosts& costs) {
  const auto& [old_version, new_version] = costs.microseconds;
  const double from = std::accumulate(old_version.begin(), old_version.end(), 0.0);
  const double to = std::accumulate(new_version.begin(), new_version.end(), 0.0);
  if (from <= 0 || to <= 0) {
    return {};
  }
  return {{1,
           {"Running the PF commands of your traffic", kTimeUnit, from,
            costs.plain.adjusted(from, to)}}};
}

// A busy machine may slow a few batches of the old version, but not most.
bool falls_in_most_batches(const WorkloadCosts& costs) {
  const auto& [old_version, new_version] = costs.microseconds;
  std::size_t fallen = 0;
  for (std::size_t i = 0; i < old_version.size(); ++i) {
    fallen += old_version[i] > kTimeBound * new_version[i] ? 1U : 0U;
  }
  return fallen > 2 && 2 * fallen > old_version.size();
}

// Whatever else the machine does can only add to a batch's time, so the least of each counts.
void keep_least_times(WorkloadCosts& costs, const WorkloadCosts& again) {
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<double>& least = costs.microseconds.at(side);
    const std::vector<double>& times = again.microseconds.at(side);
    for (std::size_t i = 0; i < std::min(least.size(), times.size()); ++i) {
      least[i] = std::min(least[i], times[i]);
    }
  }
  costs.plain = again.plain;
  costs.memory = again.memory;
  costs.replicated = again.replicated;
}

struct WorkloadCost {
  const char* slug;
  std::vector<SizedCost> costs;
  CostTrend trend;
};

std::array<WorkloadCost, 3> costs_in(const WorkloadCosts& costs) {
  const auto sized = [](const char* what, std::array<double, 2> bytes, double bound) {
    return bytes[0] > 0 && bytes[1] > 0
               ? std::vector<SizedCost>{{1, {what, kSizeUnit, bytes[0], bytes[1], bound}}}
               : std::vector<SizedCost>();
  };
  std::array all{WorkloadCost{"time.workload", time_in(costs)},
                 WorkloadCost{"memory.workload", sized("Holding the HyperLogLogs of your traffic",
                                                       costs.memory, kMemoryBound)},
                 WorkloadCost{"traffic.workload",
                              sized("Replicating your traffic", costs.replicated, kTimeBound)}};
  for (WorkloadCost& one : all) {
    // A few small keys differ by an allocator's step.
    const double least = &one == all.data() ? kLeastWorkloadMicroseconds : 1024;
    one.trend = one.costs.empty() ? CostTrend{} : trend_of(one.costs, least);
  }
  if (!falls_in_most_batches(costs)) {
    all[0].trend.fallen.clear();
  }
  return all;
}

void record_workload_costs(WorkloadCosts costs, Traffic& traffic, const WorkloadSetting& setting,
                           Upgrade& upgrade, Progress& progress) {
  std::array all = costs_in(costs);
  for (int again = 0; again < kWorkloadConfirmations; ++again) {
    // Bytes do not depend on the machine, so they need to come only once more.
    if (std::all_of(all.begin(), again == 0 ? all.end() : all.begin() + 1,
                    [](const WorkloadCost& one) { return one.trend.risen.empty(); })) {
      break;
    }
    const Pass pass = run_pass(traffic, setting, PassKind::for_costs, progress);
    if (pass.is_cut) {
      throw CheckError("a server failed when they were measured again");
    }
    keep_least_times(costs, pass.costs);
    std::array repeated = costs_in(costs);
    for (std::size_t i = 0; i < all.size(); ++i) {
      repeated.at(i).trend.confirm_by(all.at(i).trend);
    }
    all = repeated;
  }
  for (const WorkloadCost& one : all) {
    record_costs(upgrade, one.slug, "", one.costs, one.trend);
  }
}

void record_what_was_not_run(const Pass& pass, const Traffic& traffic, Report& report) {
  for (const auto& [slug, calls] : pass.without_body) {
    report.add_gap({counted(calls.count, "call") + " of " + traffic.title_of(calls.shape),
                    "the workload does not hold its body; give that as a .lua file to --workload"});
  }
  if (pass.failure) {
    report.add_gap({"The rest of your traffic", "a server failed in it"});
  } else if (pass.compared == 0) {
    report.add_gap({"Your traffic", "none of its commands ran on a HyperLogLog"});
  }
  if (pass.aborted > 0) {
    report.add_gap({counted(pass.aborted, "command") + " on HyperLogLogs in your traffic",
                    "both versions abort their transactions, as for a command of a module"});
  }
  if (pass.refused_by_both > 0) {
    report.leave_out(counted(pass.refused_by_both, "command") + " on HyperLogLogs in your traffic",
                     "both versions answer with an error", pass.refused_by_both > pass.compared);
  }
  if (pass.by_chance > 0) {
    report.leave_out(grouped(pass.by_chance) + " of the replies and values of your traffic",
                     "they differ between two runs of one version", false);
  }
  std::vector<std::string> names;
  for (const auto& [name, count] : traffic.left_out) {
    if (name != "SELECT" && name != "SCRIPT") {
      names.push_back(fmt::format("{} ({})", name, grouped(count)));
    }
  }
  if (!names.empty()) {
    report.leave_out("In your traffic, " + joined(names, ", "),
                     "they reach out of a server, administer it or concern a connection", false);
  }
}

}  // namespace

void compare_workload(Traffic& traffic, const WorkloadSetting& setting, Upgrade& upgrade,
                      Progress& progress) {
  Report& report = upgrade.report;
  const std::size_t gaps_before = report.gaps.size();
  report.take_in(traffic.remarks);
  Pass pass;
  bool differs = false;
  report.attempt("Your traffic", [&] {
    pass = run_pass(traffic, setting, PassKind::quick, progress);
    if (pass.is_cut && !pass.failure) {
      pass = run_pass(traffic, setting, PassKind::with_twins, progress);
    }
    record_what_was_not_run(pass, traffic, report);
    try {
      differs = record_differences(pass, traffic, setting, upgrade, progress);
    } catch (const Mismatch& failure) {
      throw CheckError("while its differences were tried again, a server " + failure.actual);
    }
    if (!pass.is_cut) {
      record_workload_costs(pass.costs, traffic, setting, upgrade, progress);
    }
  });
  const bool is_whole = report.gaps.size() == gaps_before;
  upgrade.commands_alike = is_whole && !differs ? pass.compared : 0;
  report.counts.insert({{"workload_commands", traffic.commands()},
                        {"workload_commands_compared", pass.compared},
                        {"workload_values_compared", pass.values_compared}});
  const Sameness otherwise = is_whole ? Sameness::unchanged : Sameness::unknown;
  report.verdict.push_back(
      answer_of("workload", "Your traffic", differs ? Sameness::changed : otherwise,
                fmt::format("{} on HyperLogLogs and {} compared", counted(pass.compared, "command"),
                            counted(pass.values_compared, "final value"))));
}

}  // namespace hllcheck::conformance
