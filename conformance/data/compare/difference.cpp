#include "conformance/data/compare/difference.hpp"

#include <algorithm>

#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

bool is_out_of_sight(const Lookup& side) {
  return side.held == Held::hidden || side.held == Held::unreadable;
}

Fate compare_registers(std::string_view old_bytes, std::string_view new_bytes,
                       KeyDifference& difference) {
  const hll::Registers before = hll::parse(old_bytes)->registers;
  const hll::Registers after = hll::parse(new_bytes)->registers;
  for (std::size_t i = 0; i < hll::kRegisterCount; ++i) {
    difference.registers_lost += after[i] < before[i] ? 1U : 0U;
  }
  if (difference.registers_lost > 0) {
    return Fate::registers_lost;
  }
  if (before != after) {
    return Fate::grew;
  }
  return old_bytes == new_bytes ? Fate::identical : Fate::respelled;
}

// `before` is null if OLD has no value.
Fate compare_values(const StoredValue* before, const StoredValue& after,
                    KeyDifference& difference) {
  const Diagnosis arrived = diagnose(after);
  difference.new_count = arrived.count;
  difference.has_wrong_cache = arrived.has(Defect::wrong_cached_count);
  Diagnosis sent = before != nullptr ? diagnose(*before) : Diagnosis{};
  difference.old_count = sent.count;
  if (!arrived.is_sound()) {
    difference.damage = arrived.problems.front();
    const bool is_same = before != nullptr && !sent.is_sound() && before->size == after.size &&
                         hll::body_of(before->bytes) == hll::body_of(after.bytes);
    return is_same ? Fate::damaged_before : Fate::damaged;
  }
  if (before == nullptr) {
    return Fate::is_new;
  }
  if (sent.is_sound()) {
    return compare_registers(before->bytes, after.bytes, difference);
  }
  if (!sent.mended) {
    return Fate::damaged_before;
  }
  difference.old_count = diagnose(value_of(*sent.mended)).count;
  return compare_registers(*sent.mended, after.bytes, difference);
}

}  // namespace

ExpiryFate fate_of_expiry(const Expiry& before, const Expiry& after, std::int64_t tolerance) {
  // TTL is rounded to seconds, on each side.
  constexpr double kRounding = 1100;
  if (!before.is_known || !after.is_known) {
    return ExpiryFate::unknown;
  }
  if (before.at && after.at) {
    const double shift = static_cast<double>(*after.at) - static_cast<double>(*before.at);
    if (std::abs(shift) <= static_cast<double>(tolerance) + kRounding) {
      return ExpiryFate::kept;
    }
    return shift > 0 ? ExpiryFate::renewed : ExpiryFate::earlier;
  }
  if (before.at) {
    return ExpiryFate::lost;
  }
  return after.at ? ExpiryFate::earlier : ExpiryFate::kept;
}

KeyDifference difference_between(const Lookup& old_side, const Lookup& new_side, std::int64_t now,
                                 std::int64_t tolerance) {
  if (is_out_of_sight(old_side) || is_out_of_sight(new_side)) {
    return {Fate::not_compared};
  }
  KeyDifference difference;
  const StoredValue& before = old_side.stored;
  if (old_side.held != Held::value) {
    difference.fate = new_side.held == Held::value
                          ? compare_values(nullptr, new_side.stored, difference)
                          : Fate::deleted;
    return difference;
  }
  if (new_side.held != Held::value) {
    if (before.expiry.is_before(now + tolerance)) {
      return {Fate::expired};
    }
    const Diagnosis sent = diagnose(before);
    if (sent.has(Defect::can_crash)) {  // a repair sets such a value aside, and it must stay away
      return {Fate::damaged_before};
    }
    return {.fate = new_side.held == Held::nothing ? Fate::missing : Fate::damaged,
            .old_count = sent.count};
  }
  difference.fate = compare_values(&before, new_side.stored, difference);
  difference.expiry = fate_of_expiry(before.expiry, new_side.stored.expiry, tolerance);
  difference.old_size = before.size;
  difference.new_size = new_side.stored.size;
  // A key that has expired may have been started afresh.
  if (before.expiry.is_before(now) && difference.fate != Fate::damaged &&
      (difference.fate == Fate::registers_lost ||
       (difference.expiry != ExpiryFate::lost && difference.expiry != ExpiryFate::renewed))) {
    return {Fate::expired};
  }
  return difference;
}

}  // namespace hllcheck::conformance
