#include <fmt/format.h>

#include "conformance/audit/cost/costs.hpp"

namespace hllcheck::conformance {
namespace {

// The shortest time of these rounds counts, since other work on the machine can only add to a time.
constexpr int kTimedRounds = 7;
// Each run is on a fresh pair of servers. A rise is measured until it is clear, or this often.
constexpr int kMostCostRuns = 15;
constexpr int kRunsForAGain = 3;

using Costs = std::vector<SizedCost>;

double memory_of_keys(Client& client, std::span<const hll::Command> commands) {
  double bytes = 0;
  for (const hll::Command& command : commands) {
    bytes += static_cast<double>(client.need({"MEMORY", "USAGE", command[1]}).number);
  }
  return bytes / static_cast<double>(commands.size());
}

double amount_of(Client& client, const CostSeries& series, const Operation& operation) {
  if (series.resource == Resource::time) {
    return time_of(client, operation.commands, series.timed);
  }
  const auto gauge = [&] {
    return series.resource == Resource::traffic
               ? replicated_bytes(client)
               : std::strtod(client.info("memory", "used_memory").c_str(), nullptr);
  };
  const double before = gauge();
  const std::vector<hll::Reply> replies = client.ask_all(operation.commands);
  const double amount = series.resource == Resource::key_memory
                            ? memory_of_keys(client, operation.commands)
                            : gauge() - before;
  if (amount <= 0 || std::ranges::any_of(replies, std::mem_fn(&hll::Reply::is_error))) {
    throw Unsupported(client.target().facts().name +
                      " refuses a measured command, or does not report this figure");
  }
  return amount;
}

// Measures on one pair of fresh servers.
class CostRun {
 public:
  CostRun(Fixture& fixture, const Target& from, const Target& to, Results& results)
      : from_(fixture.start(from, "old version")),
        to_(fixture.start(to, "new version")),
        results_(results) {
    static const Commands kSetUp = commands_before_costs();
    from_.ask_all(kSetUp);
    to_.ask_all(kSetUp);
  }

  bool has_sanitized_side() { return has_sanitizers(from_) || has_sanitizers(to_); }

  // A series that a server cannot report gets no costs.
  void measure(std::span<CostSeries* const> all) {
    const auto is_timed = [](const CostSeries* one) { return one->resource == Resource::time; };
    const std::vector<CostSeries*> timed = filtered(all, is_timed);
    std::vector<Costs> times(timed.size());
    unless_unsupported("Command execution time", [&] { times = least_times(timed); });
    for (std::size_t i = 0; i < timed.size(); ++i) {
      timed[i]->add_run(times[i]);
    }
    for (CostSeries* one : filtered(all, std::not_fn(is_timed))) {
      Costs costs;
      const bool is_traffic = one->resource == Resource::traffic;
      unless_unsupported(is_traffic ? "Replication traffic" : "Memory use",
                         [&] { costs = sizes_of(*one); });
      one->add_run(costs);
    }
  }

 private:
  void unless_unsupported(const char* what, const std::function<void()>& work) {
    try {
      work();
    } catch (const Unsupported& error) {
      results_.leave_out(what, error.what(), false);
    }
  }

  std::vector<Costs> least_times(std::span<CostSeries* const> timed) {
    std::vector<Costs> costs(timed.size());
    PlainTimes plain;
    for (int round = 0; round < kTimedRounds && !timed.empty(); ++round) {
      plain.sample(from_, to_);
      for (std::size_t i = 0; i < timed.size(); ++i) {
        const Costs earlier = std::exchange(costs[i], sizes_of(*timed[i]));
        for (std::size_t at = 0; at < earlier.size(); ++at) {
          Cost& least = costs[i][at].cost;
          least.from = std::min(least.from, earlier[at].cost.from);
          least.to = std::min(least.to, earlier[at].cost.to);
        }
      }
    }
    for (Costs& series : costs) {
      for (SizedCost& one : series) {
        one.cost.to = plain.adjusted(one.cost.from, one.cost.to);
      }
    }
    if (plain.machines_differ()) {
      results_.add_note(
          fmt::format("Commands that do not use HyperLogLogs take {:.1f} times as long on {}, as "
                      "if it ran on a different machine. The times reported for that server are "
                      "adjusted to remove this difference.",
                      plain.typical_ratio(), to_.target().facts().name));
    }
    return costs;
  }

  Costs sizes_of(const CostSeries& series) {
    const Resource resource = series.resource;
    if (resource == Resource::traffic && !counts_traffic_) {
      counts_traffic_ = count_replicated_bytes(from_) && count_replicated_bytes(to_);
    }
    if (resource == Resource::traffic && counts_traffic_ == false) {
      throw Unsupported(
          "at least one of the two versions does not report how many bytes it replicates");
    }
    const bool is_memory = resource == Resource::key_memory || resource == Resource::server_memory;
    Costs costs;
    for (const Operation& operation : series.sizes) {
      const double before = amount_of(from_, series, operation);
      costs.push_back({operation.size,
                       {operation.what, resource == Resource::time ? kTimeUnit : kSizeUnit, before,
                        amount_of(to_, series, operation), is_memory ? kMemoryBound : kTimeBound}});
    }
    return costs;
  }

  Client& from_;
  Client& to_;
  Results& results_;
  std::optional<bool> counts_traffic_;
};

void measure_and_confirm(const Target& from, const Target& to, Duration timeout, Upgrade& upgrade) {
  std::vector<CostSeries> all = usual_operations();
  std::vector<CostSeries*> pending;
  for (CostSeries& series : all) {
    pending.push_back(&series);
  }
  for (int repeats = 0; repeats < kMostCostRuns && !pending.empty(); ++repeats) {
    Fixture::run(timeout, [&](Fixture& fixture) {
      Results already_reported;
      CostRun run(fixture, from, to, repeats == 0 ? upgrade.report : already_reported);
      if (repeats == 0 && run.has_sanitized_side()) {
        upgrade.report.leave_out("Command execution time and memory use",
                                 "at least one of the two versions is built with sanitizers, which "
                                 "distort these measurements",
                                 false);
        std::erase_if(pending, [](auto* one) { return one->resource != Resource::traffic; });
      }
      run.measure(pending);
    });
    std::erase_if(pending, [&](auto* one) {
      return one->rise() != CostMeasurement::Rise::unclear &&
             (one->fallen.empty() || repeats + 1 >= kRunsForAGain);
    });
  }
  for (const CostSeries& one : all) {
    record_costs(upgrade, one);
  }
}

}  // namespace

void compare_usual_costs(const Target& from, const Target& to, const RunContext& context,
                         Upgrade& upgrade) {
  try {
    measure_and_confirm(from, to, context.timeout, upgrade);
  } catch (const Mismatch& failure) {
    const std::vector<Finding>& findings = upgrade.report.findings;
    const bool is_explained = std::ranges::any_of(findings, [&](const Finding& one) {
      return one.signature.kind == failure.signature.kind && is_valid_data(one.signature.input);
    });
    upgrade.report.leave_out("Costs", "during the measurement, a server " + failure.actual,
                             !is_explained);
  } catch (const Untestable& error) {
    upgrade.report.leave_out("Costs", error.what(), false);
  }
}

}  // namespace hllcheck::conformance
