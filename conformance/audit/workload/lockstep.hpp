// Scratch servers of two versions that get a user's traffic in step.
#pragma once

#include "conformance/audit/workload/traffic.hpp"
#include "harness/fixture/fixture.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::conformance {

struct WorkloadSetting {
  const Target& old_version;
  const Target& new_version;
  Duration timeout;
  /// Cases keep the user's keys, elements and values.
  bool shows_values = false;
  bool measures_costs = false;

  /// Even places are today's.
  [[nodiscard]] const Target& side(std::size_t place) const {
    return place % 2 == 0 ? old_version : new_version;
  }
};

/// A server that knows the traffic's scripts and has its databases, and from which no script can
/// reach out. Throws CheckError if there can be none.
Client& start_for_traffic(Fixture& fixture, const Target& target, const Traffic& traffic);

using Replies = std::vector<hll::Reply>;

class Lockstep {
 public:
  /// With `has_twins`, each version has a second server, which shows what differs by chance.
  Lockstep(Fixture& fixture, const WorkloadSetting& setting, const Traffic& traffic,
           bool has_twins);

  /// By server. They work at once, unless `in_turns`. Transactions are unpacked.
  std::vector<Replies> run(const std::vector<hll::Command>& commands, bool in_turns = false);

  /// Today's, the new version's, and then their twins.
  [[nodiscard]] Client& server(std::size_t place) const { return *servers_[place]; }

 private:
  std::vector<Client*> servers_;
};

enum class Agreement { same, differ, by_chance };

/// Of the replies to one command.
Agreement agreement_at(std::span<const Replies> replies, std::size_t at);

}  // namespace hllcheck::conformance
