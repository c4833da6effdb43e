// The same commands, with nothing of the user's in them.
#pragma once

#include "conformance/audit/workload/drafts.hpp"

namespace hllcheck {

struct Disguise {
  std::uint64_t seed = 0;
  /// Each element gives way to one that raises the same register, and not to one that looks alike.
  bool keeps_registers = false;
};

/// Keys become k1, k2 and so on. Every other word that could be someone's gives way to a random one
/// of its length and kinds of character, and a value's registers are shuffled. Nothing if it holds
/// a script, since any part of one may be the user's data.
std::optional<Draft> disguised(Draft draft, Disguise how);

/// "uv:*" for "uv:2025:home": as much of a key as names its purpose.
std::string pattern_of_key(const std::string& key);

}  // namespace hllcheck
