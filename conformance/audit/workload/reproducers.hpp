// From a difference deep in a user's traffic to a short list of commands that may show it.
#pragma once

#include "conformance/audit/workload/pass.hpp"

namespace hllcheck::conformance {

/// It stores the values that its keys had at the start of one batch, and then holds the commands of
/// that batch that bear on them. So it stays short however long a key's history is.
using Reproducer = std::vector<hll::Command>;

struct Lead {
  const Suspect* suspect = nullptr;
  /// Likeliest first.
  std::vector<Reproducer> reproducers;
  /// This run gave the very same replies or values as the last.
  bool reproduced = false;
};

/// Runs the traffic once more, as far as the last of them. Throws CheckError.
void gather_reproducers(Traffic& traffic, const WorkloadSetting& setting, std::span<Lead> leads,
                        Progress& progress);

// The same commands, with nothing of the user's in them.

struct Disguise {
  std::uint64_t seed = 0;
  /// Each element gives way to one that raises the same register, and not to one that looks alike.
  bool keeps_registers = false;
};

/// Keys become k1, k2 and so on. Every other word that could be someone's gives way to a random one
/// of its length and kinds of character, and a value's registers are shuffled. Nothing if it holds
/// a script, since any part of one may be the user's data.
std::optional<Reproducer> disguised(Reproducer reproducer, Disguise how);

/// "uv:*" for "uv:2025:home": as much of a key as names its purpose.
std::string pattern_of_key(const std::string& key);

}  // namespace hllcheck::conformance
