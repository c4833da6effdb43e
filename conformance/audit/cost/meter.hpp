// What work costs a scratch server, by the server's own account.
#pragma once

#include <array>

#include "harness/fixture/fixture.hpp"

namespace hllcheck::conformance {

inline constexpr const char* kTimeUnit = "microseconds";
inline constexpr const char* kSizeUnit = "bytes";

/// In the text of INFO commandstats: what the server has spent on a command, named in lower case.
double microseconds_in(std::string_view stats, const std::string& command);

/// Runs them all, and gives the mean time of those named `timed`. Throws Unsupported if the server
/// does not count them, or refuses one.
double time_of(Client& client, std::span<const hll::Command> commands, const std::string& timed);

/// Has the server count what it would send to a replica. Says whether it does.
bool count_replicated_bytes(Fixture& fixture, Client& client);
double replicated_bytes(Client& client);

/// Sanitizers distort time and memory, and each kind of work in another measure.
bool has_sanitizers(Client& client);

/// The times of commands that have nothing to do with HyperLogLog, on both servers. They show
/// whether one runs on a slower machine, as under an emulator.
class PlainTimes {
 public:
  /// One more sample of each, on each in turn. The least counts.
  void sample(Client& from, Client& to);

  [[nodiscard]] bool machines_differ() const;
  /// The time `to`, without as much of its difference from `from` as the machine can explain.
  [[nodiscard]] double adjusted(double from, double to) const;
  /// How many times as long the second server takes, typically.
  [[nodiscard]] double typical_ratio() const { return ratios()[1]; }

 private:
  /// Least first.
  [[nodiscard]] std::array<double, 3> ratios() const;

  std::array<std::array<double, 3>, 2> least_{};
};

}  // namespace hllcheck::conformance
