// Cases as commands for one server, each under keys of its own.
#pragma once

#include "harness/bed/bed.hpp"

namespace hllcheck {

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

}  // namespace hllcheck
