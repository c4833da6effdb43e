// The arguments of logged commands, read strictly, and what the commands on bits do to strings.
#pragma once

#include <span>

#include "conformance/data/backup/aof_effects.hpp"
#include "harness/net/info.hpp"
#include "hll/reply.hpp"

namespace hllcheck::conformance {

using LoggedWords = std::span<const std::string>;

/// A command has an unknown form, or cannot have succeeded on the keys as we hold them.
struct CannotReplay : std::exception {};

inline std::int64_t number_in(std::string_view word) {
  if (const std::optional<std::int64_t> number = parse_decimal<std::int64_t>(word)) {
    return *number;
  }
  throw CannotReplay();
}

/// A negative number becomes a huge one, which is then out of range.
inline std::uint64_t unsigned_in(std::string_view word) {
  return static_cast<std::uint64_t>(number_in(word));
}

/// These three functions throw CannotReplay.
void replay_setbit(HeldKey& string, LoggedWords words);
void replay_bitfield(HeldKey& string, LoggedWords words);
/// A missing source is an empty string.
HeldKey replay_bitop(std::string_view operation, std::span<const HeldKey* const> sources);

}  // namespace hllcheck::conformance
