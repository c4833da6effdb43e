// What became of one key in a move.
#pragma once

#include "conformance/data/server/lookup.hpp"
#include "conformance/data/value/diagnosis.hpp"

namespace hllcheck {

enum class Fate {
  identical,
  /// The same registers in other bytes: another encoding, spelling or cached count.
  respelled,
  grew,
  /// Only NEW has it.
  is_new,
  expired,
  /// OLD had it when it was scanned, and no longer has.
  deleted,
  damaged_before,

  missing,
  registers_lost,
  damaged,
  /// One side could not be read.
  not_compared,
};

enum class ExpiryFate { kept, lost, changed, unknown };

/// TTL is rounded, and a tool that copies a key takes a while to do so.
inline constexpr std::int64_t kExpiryTolerance = 10'000;

struct KeyDifference {
  Fate fate = Fate::identical;
  ExpiryFate expiry = ExpiryFate::kept;
  /// Of values that are valid.
  std::optional<std::int64_t> old_count;
  std::optional<std::int64_t> new_count;
  std::uint64_t registers_lost = 0;
  /// Of the value in NEW.
  std::optional<Problem> damage;
  bool has_wrong_cache = false;

  [[nodiscard]] bool is_harmless() const {
    return fate < Fate::missing && expiry != ExpiryFate::lost && expiry != ExpiryFate::changed;
  }
};

/// Its registers can be trusted, whatever count is cached.
bool is_sound(const Diagnosis& diagnosis);

ExpiryFate fate_of_expiry(const Expiry& before, const Expiry& after);

/// `now` is in milliseconds since 1970.
KeyDifference difference_between(const Lookup& old_side, const Lookup& new_side, std::int64_t now);

}  // namespace hllcheck
