// Several clients that send at once, judged against the same commands sent one after another.
#pragma once

#include <set>

#include "harness/fixture/fixture.hpp"

namespace hllcheck::conformance {

/// The PF commands of each client. Their writes must end in the same registers in any order.
using Round = std::vector<std::vector<hll::Command>>;

/// Registers only rise and unions commute. So one client that sends a round's writes to keys of its
/// own gets the exact final state, and its counts before and after bound every count on the way.
/// That holds whatever the server's hash and estimator, which other requirements judge.
class ParallelClients {
 public:
  ParallelClients(Fixture& fixture, Client& serial, std::size_t clients);

  /// Throws Mismatch.
  void play(const Round& round);

 private:
  /// By command.
  using Counts = std::map<hll::Command, std::int64_t>;

  struct SerialRun {
    Counts before;
    Counts after;
    /// How many times each PFADD replied 1.
    Counts raised;
  };

  hll::Command on_keys(const char* side, const hll::Command& command);
  std::vector<hll::Reply> ask_serially(const char* side, std::vector<hll::Command> commands);
  SerialRun run_serially(const Round& round, const std::set<std::string>& written);
  void check_replies(const Round& round, const std::vector<std::vector<hll::Reply>>& replies,
                     const SerialRun& serial);
  void check_final_state(const std::string& key, std::int64_t count);
  void record(const Round& round);

  Fixture& fixture_;
  Client& serial_;
  std::vector<Client*> clients_;
};

}  // namespace hllcheck::conformance
