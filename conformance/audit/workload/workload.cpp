#include "conformance/audit/workload/workload.hpp"

#include <fmt/format.h>

#include <numeric>

#include "harness/base/text.hpp"

namespace hllcheck::conformance {
namespace {

// A rise is measured until it is clear, or this often.
constexpr int kMostWorkloadRuns = 7;
// A first call causes a page fault or two, which in a short capture take most of the time.
constexpr double kLeastWorkloadMicroseconds = 1000;

// A few small keys may differ by one size class of the allocator.
constexpr double kLeastWorkloadBytes = 1024;

// Returns no cost if either amount is not known.
std::vector<SizedCost> if_known(Cost cost) {
  return cost.from > 0 && cost.to > 0 ? std::vector<SizedCost>{{1, std::move(cost)}}
                                      : std::vector<SizedCost>();
}

std::vector<SizedCost> time_in(const WorkloadCosts& costs) {
  const auto& [on_old, on_new] = costs.microseconds;
  const double from = std::accumulate(on_old.begin(), on_old.end(), 0.0);
  const double to = std::accumulate(on_new.begin(), on_new.end(), 0.0);
  return if_known(
      {"Running the PF commands of your traffic", kTimeUnit, from, costs.plain.adjusted(from, to)});
}

// A busy machine may slow a few batches of the old version, but not most.
bool falls_in_most_batches(const WorkloadCosts& costs) {
  const auto& [on_old, on_new] = costs.microseconds;
  std::size_t fallen = 0;
  for (std::size_t i = 0; i < on_old.size(); ++i) {
    fallen += on_old[i] > kTimeBound * on_new[i] ? 1U : 0U;
  }
  return fallen > 2 && 2 * fallen > on_old.size();
}

// Other work on the machine can only add to a batch's time, so the shortest time of each counts.
WorkloadCosts with_least_times(WorkloadCosts latest, const WorkloadCosts& earlier) {
  for (std::size_t side = 0; side < 2; ++side) {
    std::vector<double> least = earlier.microseconds.at(side);
    for (std::size_t i = 0; i < std::min(least.size(), latest.microseconds.at(side).size()); ++i) {
      least[i] = std::min(least[i], latest.microseconds.at(side)[i]);
    }
    latest.microseconds.at(side) = std::move(least);
  }
  return latest;
}

void record_workload_costs(WorkloadCosts costs, const Workload& workload, Upgrade& upgrade) {
  CostMeasurement time{"time.workload", "", kLeastWorkloadMicroseconds};
  CostMeasurement memory{"memory.workload", "", kLeastWorkloadBytes};
  CostMeasurement replicated{"traffic.workload", "", kLeastWorkloadBytes};
  const std::array all{&time, &memory, &replicated};
  for (int runs = 1;; ++runs) {
    time.add_run(time_in(costs));
    memory.add_run(if_known({"Storing the HyperLogLogs of your traffic", kSizeUnit, costs.memory[0],
                             costs.memory[1], kMemoryBound}));
    replicated.add_run(if_known({"Replicating your traffic", kSizeUnit, costs.replicated[0],
                                 costs.replicated[1], kTimeBound}));
    if (!falls_in_most_batches(costs)) {
      time.fallen.clear();
    }
    if (runs == kMostWorkloadRuns || std::ranges::none_of(all, [](const CostMeasurement* one) {
          return one->rise() == CostMeasurement::Rise::unclear;
        })) {
      break;
    }
    const TrafficRun run = run_traffic(workload, TrafficRun::Mode::for_costs);
    if (run.stopped_early) {
      throw CheckError("a server failed while the cost of the traffic was being measured again");
    }
    costs = with_least_times(run.costs, costs);
  }
  for (const CostMeasurement* one : all) {
    record_costs(upgrade, *one);
  }
}

void record_what_was_not_run(const TrafficRun& run, const Traffic& traffic, Report& report) {
  for (const auto& [slug, calls] : run.without_body) {
    report.add_gap({counted(calls.count, "call") + " of " + traffic.title_of(calls.shape),
                    "the workload does not include the Lua source code. Save the code in a .lua "
                    "file, and add that file with --workload"});
  }
  if (run.failure) {
    report.add_gap({"The rest of your traffic", "the run stopped when a server failed"});
  } else if (run.compared == 0) {
    report.add_gap({"Your traffic",
                    "no command ran successfully on a HyperLogLog. Capture traffic that includes "
                    "PFADD, PFCOUNT or PFMERGE"});
  }
  if (run.aborted > 0) {
    report.add_gap({counted(run.aborted, "command") + " on HyperLogLogs in your traffic",
                    "both versions abort the enclosing transaction. This happens, for example, if "
                    "the transaction uses a module command"});
  }
  if (run.refused_by_both > 0) {
    report.leave_out(counted(run.refused_by_both, "command") + " on HyperLogLogs in your traffic",
                     "both versions return an error", run.refused_by_both > run.compared);
  }
  if (run.by_chance > 0) {
    report.leave_out(
        grouped(run.by_chance) + " of the replies and values in your traffic",
        "the result differs between two runs on the same version, so it cannot be compared", false);
  }
  std::vector<std::string> names;
  for (const auto& [name, count] : traffic.left_out) {
    if (name != "SELECT" && name != "SCRIPT") {
      names.push_back(fmt::format("{} ({})", name, counted(count, "call")));
    }
  }
  if (!names.empty()) {
    report.leave_out(listed_with(names, " and ") + " in your traffic",
                     "hllcheck does not run commands that contact a different server, administer "
                     "the server or manage a connection",
                     false);
  }
}

}  // namespace

void compare_workload(const Workload& workload, Upgrade& upgrade) {
  const Traffic& traffic = workload.traffic;
  Report& report = upgrade.report;
  const std::size_t gaps_before = report.gaps.size();
  report.take_in(traffic.remarks);
  TrafficRun run;
  bool differs = false;
  report.attempt("Your traffic", [&] {
    run = run_traffic(workload, TrafficRun::Mode::quick);
    if (run.stopped_early && !run.failure) {
      run = run_traffic(workload, TrafficRun::Mode::duplicated);
    }
    record_what_was_not_run(run, traffic, report);
    try {
      differs = record_differences(run, workload, upgrade);
    } catch (const Mismatch& failure) {
      throw CheckError("while hllcheck was reproducing the differences, a server " +
                       failure.actual);
    }
    if (!run.stopped_early) {
      record_workload_costs(run.costs, workload, upgrade);
    }
  });
  const bool is_complete = report.gaps.size() == gaps_before;
  upgrade.matching_commands = is_complete && !differs ? run.compared : 0;
  report.counts.insert({{"workload_commands", traffic.commands()},
                        {"workload_commands_compared", run.compared},
                        {"workload_values_compared", run.values_compared}});
  report.verdict.push_back(
      answer_of("workload", "Your traffic", differs, is_complete,
                fmt::format("{} on HyperLogLogs and {} compared", counted(run.compared, "command"),
                            counted(run.values_compared, "final value"))));
}

}  // namespace hllcheck::conformance
