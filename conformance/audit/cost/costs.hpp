// Measures time, memory and replicated bytes as scratch servers report them, and judges the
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

/// Runs them all, and gives the mean time of those named `timed`. Throws Unsupported if the server
/// does not count them, or refuses one.
double time_of(Client& client, std::span<const hll::Command> commands, const std::string& timed);

/// Makes the server count what it would send to a replica. Returns whether it does.
bool count_replicated_bytes(Client& client);
double replicated_bytes(Client& client);

/// Sanitizers distort time and memory, and by a different factor for each kind of work.
bool has_sanitizers(Client& client);

/// The times of commands that have nothing to do with HyperLogLog, on both servers. They show
/// whether one runs on a slower machine, as under an emulator.
class PlainTimes {
 public:
  /// Takes one more sample of each command on both servers. The shortest time counts.
  void sample(Client& from, Client& to);

  [[nodiscard]] bool machines_differ() const;
  /// The time `to`, less the part of its difference from `from` that the machine explains.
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

/// How the costs of one operation changed, from its smallest input to its largest.
struct CostTrend {
  /// The indexes of the costs that rose, and that fell, beyond their bounds.
  std::vector<std::size_t> risen;
  std::vector<std::size_t> fallen;
  /// The cost grows at least twice as fast with its input as it did.
  bool is_steeper = false;

  [[nodiscard]] bool shows_nothing() const {
    return risen.empty() && fallen.empty() && !is_steeper;
  }
  /// Keeps only what `again` shows too.
  void confirm_by(const CostTrend& again);
};

/// A change of less than `least`, in the costs' unit, is ignored.
CostTrend trend_of(std::span<const SizedCost> costs, double least);

/// The latest costs of one operation, and the changes that every run so far has shown.
struct CostMeasurement {
  /// For ids, such as "time.pfcount-dense-keys".
  std::string slug;
  /// What the sizes count, such as "keys".
  std::string input;
  /// The smallest change that counts.
  double least = 0;
  std::vector<SizedCost> costs;
  CostTrend trend;
  int runs = 0;

  void update(std::vector<SizedCost> latest);
};

/// Adds the costs to the report. For a trend it adds the gains, the losses and a finding.
void record_costs(Upgrade& upgrade, const CostMeasurement& measurement);

enum class Resource {
  /// The mean time of the commands named `timed`.
  time,
  /// The mean MEMORY USAGE of the keys that the commands write.
  key_memory,
  /// What the commands add to all that the server holds.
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
  std::string timed;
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
