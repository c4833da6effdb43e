// The ways of really moving data from one server to another.
#pragma once

#include "harness/fixture/fixture.hpp"
#include "harness/run/case_runner.hpp"

namespace hllcheck::conformance {

// Cases as commands for one server, each under keys of its own.

struct Sample {
  Case source;
  std::vector<hll::Command> commands;
  std::vector<std::string> keys;
};
using Samples = std::vector<Sample>;

/// Random use of valid data that both targets can run.
Samples valid_samples(std::uint64_t seed, const Target& first, const Target& second);

/// Malformed bodies on every path, but for those that may corrupt a server of either profile.
Samples malformed_samples(const hll::Profile& first, const hll::Profile& second);

/// Whether the server gave an error in each item.
std::vector<bool> perform(Client& client, std::span<const Sample> items);

/// The replies to this command for each key of the items.
std::vector<hll::Reply> ask_of_each_key(
    Client& client, std::span<const Sample> items,
    const std::function<hll::Command(const std::string& key)>& question);

/// What replication makes of malformed values.
struct Divergence {
  /// The smallest case that the primary accepts, and after which the replica holds something else.
  std::optional<Case> shown_by;
  std::string on_primary;
  std::string on_replica;
  /// They also part after commands that the primary refuses.
  bool after_errors = false;
};

struct Way {
  const char* id;
  const char* title;
  /// Throws Mismatch, or CheckError.
  Divergence (*transfer)(const Subject& source, const Subject& destination, const Samples& samples,
                         Fixture& fixture);
  bool replicates = false;
};

std::span<const Way> ways_to_move();

}  // namespace hllcheck::conformance
