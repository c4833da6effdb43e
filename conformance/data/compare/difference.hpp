// How one key differs between the old and the new side.
#pragma once

#include "conformance/data/server/lookup.hpp"
#include "conformance/data/value/diagnosis.hpp"

namespace hllcheck::conformance {

enum class KeyStatus {
  identical,
  /// The same registers in different bytes: a different encoding, different opcodes or a
  /// different cached count.
  reencoded,
  /// NEW hides its bytes, and its count is near to that of OLD.
  same_count,
  grew,
  /// Only NEW has it.
  is_new,
  expired,
  /// OLD had the key when it was scanned, but the key has been deleted since.
  deleted,
  damaged_before,

  missing,
  registers_lost,
  /// NEW hides its bytes, and its count is lower.
  count_fell,
  damaged,
  /// One side could not be read.
  not_compared,
};

/// A key that had no expiry and now has one counts as `earlier`.
enum class ExpiryChange { kept, renewed, lost, earlier, unknown };

/// A tool that copies a key takes a while to do so, and clocks differ.
inline constexpr std::int64_t kDefaultExpiryTolerance = 10'000;

struct Strictness {
  /// In milliseconds.
  std::int64_t expiry_tolerance = kDefaultExpiryTolerance;
  /// Writers have stopped, so NEW must not have more than OLD either.
  bool is_exact = false;
};

struct KeyDifference {
  KeyStatus status = KeyStatus::identical;
  ExpiryChange expiry = ExpiryChange::kept;
  /// The counts are set only for valid values.
  std::optional<std::int64_t> old_count;
  std::optional<std::int64_t> new_count;
  std::uint64_t registers_lost = 0;
  /// The worst problem of the value in NEW.
  std::optional<Problem> damage;
  /// PFCOUNT gives a wrong cached count in NEW, and did not give that count in OLD.
  bool has_wrong_cache = false;
  bool is_by_count = false;
  /// The sizes are set only if both sides hold a HyperLogLog.
  std::uint64_t old_size = 0;
  std::uint64_t new_size = 0;

  [[nodiscard]] bool has_arrived() const { return status <= KeyStatus::grew; }
  [[nodiscard]] bool has_wrong_expiry() const {
    return expiry == ExpiryChange::lost || expiry == ExpiryChange::earlier;
  }
  [[nodiscard]] bool has_more() const {
    return status == KeyStatus::grew || status == KeyStatus::is_new;
  }
  [[nodiscard]] bool is_harmless(const Strictness& strictness) const {
    return status < KeyStatus::missing && !has_wrong_expiry() && !has_wrong_cache &&
           !(strictness.is_exact && (has_more() || expiry == ExpiryChange::renewed));
  }
};

/// Times are in milliseconds, and `now` is since 1970.
ExpiryChange compare_expiries(const Expiry& before, const Expiry& after, std::int64_t tolerance);
KeyDifference difference_between(const Lookup& old_side, const Lookup& new_side, std::int64_t now,
                                 std::int64_t tolerance);

}  // namespace hllcheck::conformance
