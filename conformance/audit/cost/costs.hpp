// Measures time, memory and replicated bytes as test servers report them, and judges the
// changes.
#pragma once

#include "conformance/audit/upgrade/upgrade.hpp"
#include "harness/fixture/fixture.hpp"

namespace hllcheck::conformance {

using Commands = std::vector<hll::Command>;

inline constexpr const char* kTimeUnit = "microseconds";
inline constexpr const char* kSizeUnit = "bytes";

/// In the text of INFO commandstats: what the server has spent on a command, named in lower case.
double microseconds_in(std::string_view stats, const std::string& command);

/// Runs all the commands, and returns the mean time of those named `timed`. Throws Unsupported if
/// the server does not count them, or refuses one.
double time_of(Client& client, std::span<const hll::Command> commands, const std::string& timed);

/// Makes the server count what it would send to a replica. Returns whether it does.
bool count_replicated_bytes(Client& client);
double replicated_bytes(Client& client);

/// Sanitizers distort time and memory, and by a different factor for each kind of work.
bool has_sanitizers(Client& client);

/// The time `to`, less the part of its difference from `from` that a machine explains on which
/// other commands take `least` to `most` times as long. It never makes the difference larger.
double without_machine_difference(double from, double to, double least, double most);

/// The times of commands that have nothing to do with HyperLogLog, on both servers. They show
/// whether one runs on a slower machine, as under an emulator.
class PlainTimes {
 public:
  /// Takes one more sample of each command on both servers. The shortest time counts.
  void sample(Client& from, Client& to);

  [[nodiscard]] bool machines_differ() const;
  /// The time `to`, corrected if the machines differ.
  [[nodiscard]] double adjusted(double from, double to) const;
  /// How many times as long the second server takes, typically.
  [[nodiscard]] double typical_ratio() const { return ratios()[1]; }

 private:
  /// Sorted, with the smallest first.
  [[nodiscard]] std::array<double, 3> ratios() const;

  std::array<std::array<double, 3>, 2> least_{};
};

struct SizedCost {
  double size = 0;
  Cost cost;
};

/// How the costs of one operation changed in one run, from its smallest input to its largest. Each
/// score is 1 at the threshold of a finding, and 2 at twice that.
struct CostTrend {
  /// For each cost: how much it rose.
  std::vector<double> rises;
  /// How much faster the cost grows with its input than it did.
  double steepness = 0;
  /// The indexes of the costs that fell beyond their bounds.
  std::vector<std::size_t> fallen;

  [[nodiscard]] double score() const;
};

/// A change of less than `least`, in the costs' unit, stays below the threshold.
CostTrend trend_of(std::span<const SizedCost> costs, double least);

/// The costs of one operation, in each of the runs so far.
struct CostMeasurement {
  enum class Rise { none, unclear, clear };

  /// For ids, such as "time.pfcount-dense-keys".
  std::string slug;
  /// What the sizes count, such as "keys".
  std::string input;
  /// The smallest change that counts.
  double least = 0;
  /// The command that is timed, in lower case, if there is one.
  std::string timed;
  /// With the lowest score first.
  std::vector<std::vector<SizedCost>> runs;
  /// The indexes of the costs that fell in every run.
  std::vector<std::size_t> fallen;

  /// A run without costs is left out.
  void add_run(std::vector<SizedCost> costs);
  /// What the runs so far show. More runs can make an unclear rise clear.
  [[nodiscard]] Rise rise() const;
};

/// Adds the costs of the median run to the report, with the gains and the losses. A clear rise is a
/// finding, and an unclear one is a warning.
void record_costs(Upgrade& upgrade, const CostMeasurement& measurement);

enum class Resource {
  /// The mean time of the commands named `timed`.
  time,
  /// The mean MEMORY USAGE of the keys that the commands write.
  key_memory,
  /// How much the commands add to the server's used_memory.
  server_memory,
  /// What the commands send to a replica.
  traffic
};

struct Operation {
  std::string what;
  double size = 0;
  Commands commands;
};

/// One operation, by growing size of its input.
struct CostSeries : CostMeasurement {
  Resource resource = Resource::time;
  std::vector<Operation> sizes;
};

/// Commands that store the keys which the operations read.
Commands commands_before_costs();
/// In the order of their resources.
std::vector<CostSeries> usual_operations();

/// Measures and records the usual operations, on targets that hllcheck starts. Throws CheckError.
void compare_usual_costs(const Target& from, const Target& to, const RunContext& context,
                         Upgrade& upgrade);

}  // namespace hllcheck::conformance
