// What became of one key in a move.
#pragma once

#include "conformance/data/server/lookup.hpp"
#include "conformance/data/value/diagnosis.hpp"

namespace hllcheck::conformance {

enum class KeyStatus {
  identical,
  /// The same registers in other bytes: another encoding, spelling or cached count.
  reencoded,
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

/// An expiry that a key has gained is `earlier`.
enum class ExpiryChange { kept, renewed, lost, earlier, unknown };

/// A tool that copies a key takes a while to do so, and clocks differ.
inline constexpr std::int64_t kDefaultExpiryTolerance = 10'000;

struct KeyDifference {
  KeyStatus status = KeyStatus::identical;
  ExpiryChange expiry = ExpiryChange::kept;
  /// Of values that are valid.
  std::optional<std::int64_t> old_count;
  std::optional<std::int64_t> new_count;
  std::uint64_t registers_lost = 0;
  /// Of the value in NEW.
  std::optional<Problem> damage;
  bool has_wrong_cache = false;
  /// If both sides hold a HyperLogLog.
  std::uint64_t old_size = 0;
  std::uint64_t new_size = 0;

  [[nodiscard]] bool has_arrived() const { return status <= KeyStatus::grew; }
  [[nodiscard]] bool has_wrong_expiry() const {
    return expiry == ExpiryChange::lost || expiry == ExpiryChange::earlier;
  }
  [[nodiscard]] bool is_harmless() const {
    return status < KeyStatus::missing && !has_wrong_expiry();
  }
};

/// Times are in milliseconds, and `now` is since 1970.
ExpiryChange compare_expiries(const Expiry& before, const Expiry& after, std::int64_t tolerance);
KeyDifference difference_between(const Lookup& old_side, const Lookup& new_side, std::int64_t now,
                                 std::int64_t tolerance);

}  // namespace hllcheck::conformance
