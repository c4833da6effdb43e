#include "conformance/data/compare/difference.hpp"

#include <algorithm>

#include "hll/value.hpp"

namespace hllcheck {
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
  if (!is_sound(arrived)) {
    difference.damage = arrived.problems.front();
    const bool is_same = before != nullptr && !is_sound(sent) && before->size == after.size &&
                         hll::body_of(before->bytes) == hll::body_of(after.bytes);
    return is_same ? Fate::damaged_before : Fate::damaged;
  }
  if (before == nullptr) {
    return Fate::is_new;
  }
  if (is_sound(sent)) {
    return compare_registers(before->bytes, after.bytes, difference);
  }
  if (!sent.mended) {
    return Fate::damaged_before;
  }
  difference.old_count = diagnose(value_of(*sent.mended)).count;
  return compare_registers(*sent.mended, after.bytes, difference);
}

}  // namespace

bool is_sound(const Diagnosis& diagnosis) {
  return std::all_of(diagnosis.problems.begin(), diagnosis.problems.end(),
                     [](const Problem& one) { return one.defect == Defect::wrong_cached_count; });
}

ExpiryFate fate_of_expiry(const Expiry& before, const Expiry& after) {
  if (!before.is_known || !after.is_known) {
    return ExpiryFate::unknown;
  }
  if (before.at && after.at) {
    const double shift = static_cast<double>(*after.at) - static_cast<double>(*before.at);
    return std::abs(shift) <= kExpiryTolerance ? ExpiryFate::kept : ExpiryFate::changed;
  }
  if (before.at) {
    return ExpiryFate::lost;
  }
  return after.at ? ExpiryFate::changed : ExpiryFate::kept;
}

KeyDifference difference_between(const Lookup& old_side, const Lookup& new_side, std::int64_t now) {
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
    if (before.expiry.is_before(now + kExpiryTolerance)) {
      return {Fate::expired};
    }
    return {.fate = new_side.held == Held::nothing ? Fate::missing : Fate::damaged,
            .old_count = diagnose(before).count};
  }
  difference.fate = compare_values(&before, new_side.stored, difference);
  difference.expiry = fate_of_expiry(before.expiry, new_side.stored.expiry);
  // A key that has expired may have been started afresh.
  if (before.expiry.is_before(now) && difference.fate != Fate::damaged &&
      (difference.fate == Fate::registers_lost || difference.expiry != ExpiryFate::lost)) {
    return {Fate::expired};
  }
  return difference;
}

}  // namespace hllcheck
