// Runs the user's traffic on test servers of both versions, and collects what differs.
#pragma once

#include "conformance/audit/cost/costs.hpp"
#include "conformance/audit/workload/traffic.hpp"

namespace hllcheck::conformance {

/// The old version's comes first, then the new version's.
template <typename Item>
using ByVersion = std::array<Item, 2>;

struct Workload : RunContext {
  Traffic& traffic;
  ByVersion<const Target*> targets;
  /// Cases keep the user's keys, elements and values.
  bool shows_values = false;
  bool measures_costs = false;
};

/// Adds a finding for each shape of command that gets different replies. It also adds the traffic's
/// costs, the gaps and a line of the verdict.
void compare_workload(const Workload& workload, Upgrade& upgrade);

/// Starts a server that has the traffic's scripts and databases, and on which no script can contact
/// another host. Throws CheckError if that is not possible.
Client& start_for_traffic(Fixture& fixture, const Workload& workload, std::size_t version);

/// Sends the commands to every server, and returns the replies by server, with transactions
/// unpacked. The servers work at the same time, unless `in_turns` is set.
std::vector<Replies> run_on_all(std::span<Client* const> servers, const Commands& commands,
                                bool in_turns = false);

/// A list of commands that may show a difference. It stores the values that its keys had at the
/// start of one batch, and then has that batch's commands on those keys. So it stays short however
/// long a key's history is.
using Reproducer = Commands;

/// One place at which the versions differed.
struct TrafficDifference {
  enum class Type { reply, value, failure };

  Type type = Type::reply;
  std::uint64_t batch = 0;
  /// The index of a reply in its batch.
  std::size_t at = 0;
  std::uint32_t database = 0;
  std::vector<std::string> keys;
  /// The replies or the values. They may contain the user's data.
  ByVersion<hll::Reply> replies;
  /// Set by trace_differences(), with the most likely first.
  std::vector<Reproducer> reproducers;
  /// trace_differences() got exactly the same replies, values or failure again.
  bool reproduced = false;
};

/// The differences in the replies to one shape of command, or all differences in final values.
struct DifferenceGroup {
  Shape shape;
  std::uint64_t count = 0;
  /// A few of them, each on different keys.
  std::vector<TrafficDifference> examples;
  /// Some replies of this shape also differ between two runs of one version.
  bool varies = false;
};

struct WorkloadCosts {
  /// The time of the PF commands in each batch; empty if it cannot be measured.
  ByVersion<std::vector<double>> microseconds;
  PlainTimes plain;
  /// Each is 0 if it is not known.
  ByVersion<double> memory{};
  ByVersion<double> replicated{};
};

/// The results of running the traffic once.
struct TrafficRun {
  enum class Mode {
    /// Stops at the first difference, which may be random.
    quick,
    /// Runs two servers of each version, and keeps the differences that both pairs show.
    duplicated,
    /// Only measures costs, and the servers take turns.
    for_costs
  };

  /// It stopped at a difference, or at a failure.
  bool stopped_early = false;
  /// Commands that use HyperLogLogs, and that a version ran without an error.
  std::uint64_t compared = 0;
  std::uint64_t refused_by_both = 0;
  /// Commands in transactions that both versions abort.
  std::uint64_t aborted = 0;
  std::uint64_t values_compared = 0;
  std::uint64_t by_chance = 0;
  /// How often each script or function was called without its body, by its slug.
  std::map<std::string, DifferenceGroup> without_body;

  /// By the family of the shape.
  std::map<std::string, DifferenceGroup> replies;
  DifferenceGroup values;
  /// Differences that came after the limit on groups was reached.
  std::uint64_t ungrouped = 0;
  /// A server crashed or hung in `last_batch`.
  std::optional<Mismatch> failure;
  std::uint64_t last_batch = 0;

  WorkloadCosts costs;
};

/// Throws CheckError.
TrafficRun run_traffic(const Workload& workload, TrafficRun::Mode mode);

/// Tries a few differences of each group again, and records those that are not random. Returns
/// whether it recorded any. Throws CheckError.
bool record_differences(const TrafficRun& run, const Workload& workload, Upgrade& upgrade);

}  // namespace hllcheck::conformance
