#include "conformance/audit/cost/usual_costs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conformance/audit/cost/judge_costs.hpp"
#include "conformance/audit/cost/meter.hpp"
#include "conformance/audit/cost/operations.hpp"

namespace hllcheck::conformance {
namespace {

// The least time of these rounds counts: whatever else the machine does can only add to one.
constexpr int kTimedRounds = 7;
// A change counts once it has come again on this many more pairs of fresh servers.
constexpr int kCostConfirmations = 2;
// Below this, the server's reading of its clock takes as long as the work.
constexpr double kLeastMicroseconds = 1;

using Costs = std::vector<SizedCost>;

double number_in_info(Client& client, const char* section, const char* field) {
  return std::strtod(client.info(section, field).c_str(), nullptr);
}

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
    return series.resource == Resource::traffic ? replicated_bytes(client)
                                                : number_in_info(client, "memory", "used_memory");
  };
  const double before = gauge();
  const std::vector<hll::Reply> replies = client.ask_all(operation.commands);
  const double amount = series.resource == Resource::key_memory
                            ? memory_of_keys(client, operation.commands)
                            : gauge() - before;
  if (amount <= 0 || std::ranges::any_of(replies, std::mem_fn(&hll::Reply::is_error))) {
    throw Unsupported(client.target().facts().name + " does not tell it");
  }
  return amount;
}

// One pair of fresh servers.
class CostRun {
 public:
  CostRun(Fixture& fixture, const Target& from, const Target& to, Results& results)
      : fixture_(fixture),
        from_(fixture.start(from, "today")),
        to_(fixture.start(to, "candidate")),
        results_(results) {
    static const std::vector<hll::Command> kSetUp = commands_before_costs();
    from_.ask_all(kSetUp);
    to_.ask_all(kSetUp);
  }

  bool has_sanitized_side() { return has_sanitizers(from_) || has_sanitizers(to_); }

  // Nothing for a series that a server cannot tell.
  std::vector<Costs> measure(std::span<const CostSeries* const> all) {
    std::vector<Costs> costs(all.size());
    const auto measure_those_of = [&](bool is_time, const char* what, const auto& work) {
      try {
        work();
      } catch (const Unsupported& error) {
        results_.leave_out(what, error.what(), false);
        for (std::size_t i = 0; i < all.size(); ++i) {
          costs[i] = is_time && all[i]->resource == Resource::time ? Costs() : costs[i];
        }
      }
    };
    measure_those_of(true, "Costs in time", [&] { measure_times(all, costs); });
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Resource resource = all[i]->resource;
      measure_those_of(
          false, resource == Resource::traffic ? "Replicated bytes" : "Costs in memory",
          [&] { costs[i] = resource == Resource::time ? costs[i] : sizes_of(*all[i]); });
    }
    return costs;
  }

 private:
  void measure_times(std::span<const CostSeries* const> all, std::vector<Costs>& costs) {
    PlainTimes plain;
    for (int round = 0; round < kTimedRounds && all.front()->resource == Resource::time; ++round) {
      plain.sample(from_, to_);
      for (std::size_t i = 0; i < all.size() && all[i]->resource == Resource::time; ++i) {
        const Costs sample = sizes_of(*all[i]);
        costs[i] = round == 0 ? sample : costs[i];
        for (std::size_t at = 0; at < sample.size(); ++at) {
          Cost& least = costs[i][at].cost;
          least.from = std::min(least.from, sample[at].cost.from);
          least.to = std::min(least.to, sample[at].cost.to);
        }
      }
    }
    for (Costs& series : costs) {
      for (SizedCost& one : series) {
        one.cost.to = plain.adjusted(one.cost.from, one.cost.to);
      }
    }
    if (plain.machines_differ()) {
      results_.add_note(fmt::format(
          "Plain commands take {:.1f} times as long on {}, as on another machine. What that "
          "explains is taken out of its times.",
          plain.typical_ratio(), to_.target().facts().name));
    }
  }

  Costs sizes_of(const CostSeries& series) {
    const Resource resource = series.resource;
    if (resource == Resource::traffic && !counts_traffic_) {
      counts_traffic_ =
          count_replicated_bytes(fixture_, from_) && count_replicated_bytes(fixture_, to_);
    }
    if (resource == Resource::traffic && counts_traffic_ == false) {
      throw Unsupported("a version does not count them");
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

  Fixture& fixture_;
  Client& from_;
  Client& to_;
  Results& results_;
  std::optional<bool> counts_traffic_;
};

CostTrend trend_in(const CostSeries& series, const Costs& costs) {
  return costs.empty()
             ? CostTrend{}
             : trend_of(costs, series.resource == Resource::time ? kLeastMicroseconds : 0);
}

void measure_and_confirm(const Target& from, const Target& to, Duration timeout, Upgrade& upgrade) {
  static const std::vector<CostSeries> kAll = usual_operations();
  std::vector<const CostSeries*> all;
  std::vector<Costs> costs;
  Fixture::run(timeout, [&](Fixture& fixture) {
    CostRun run(fixture, from, to, upgrade.report);
    const bool is_sanitized = run.has_sanitized_side();
    if (is_sanitized) {
      upgrade.report.leave_out("Costs in time and memory", "a build has sanitizers", false);
    }
    for (const CostSeries& series : kAll) {
      if (!is_sanitized || series.resource == Resource::traffic) {
        all.push_back(&series);
      }
    }
    costs = run.measure(all);
  });
  std::vector<CostTrend> trends;
  for (std::size_t i = 0; i < all.size(); ++i) {
    trends.push_back(trend_in(*all[i], costs[i]));
  }
  for (int again = 0; again < kCostConfirmations; ++again) {
    std::vector<std::size_t> places;
    std::vector<const CostSeries*> changed;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!trends[i].shows_nothing()) {
        places.push_back(i);
        changed.push_back(all[i]);
      }
    }
    if (changed.empty()) {
      break;
    }
    Fixture::run(timeout, [&](Fixture& fixture) {
      Results said_before;
      const std::vector<Costs> repeated = CostRun(fixture, from, to, said_before).measure(changed);
      for (std::size_t i = 0; i < places.size(); ++i) {
        trends[places[i]].confirm_by(trend_in(*changed[i], repeated[i]));
        costs[places[i]] = repeated[i];
      }
    });
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    record_costs(upgrade, all[i]->slug, all[i]->input, costs[i], trends[i]);
  }
}

}  // namespace

void compare_usual_costs(const Target& from, const Target& to, Duration timeout, Upgrade& upgrade) {
  try {
    measure_and_confirm(from, to, timeout, upgrade);
  } catch (const Mismatch& failure) {
    const std::vector<Finding>& findings = upgrade.report.findings;
    const bool is_explained = std::ranges::any_of(findings, [&](const Finding& one) {
      return one.signature.kind == failure.signature.kind && is_valid_data(one.signature.input);
    });
    upgrade.report.leave_out("Costs", "while they were measured, a server " + failure.actual,
                             !is_explained);
  } catch (const Untestable& error) {
    upgrade.report.leave_out("Costs", error.what(), false);
  }
}

}  // namespace hllcheck::conformance
