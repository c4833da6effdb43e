#include "conformance/data/compare/difference.hpp"

#include "hll/value.hpp"

namespace hllcheck::conformance {
namespace {

KeyStatus compare_registers(std::string_view old_bytes, std::string_view new_bytes,
                            KeyDifference& difference) {
  const hll::Registers before = hll::parse(old_bytes)->registers;
  const hll::Registers after = hll::parse(new_bytes)->registers;
  for (std::size_t i = 0; i < hll::kRegisterCount; ++i) {
    difference.registers_lost += after[i] < before[i] ? 1U : 0U;
  }
  if (difference.registers_lost > 0) {
    return KeyStatus::registers_lost;
  }
  if (before != after) {
    return KeyStatus::grew;
  }
  return old_bytes == new_bytes ? KeyStatus::identical : KeyStatus::reencoded;
}

// `before` is null if OLD has no value.
KeyStatus compare_values(const StoredValue* before, const StoredValue& after,
                         KeyDifference& difference) {
  const Diagnosis arrived = diagnose(after);
  difference.new_count = arrived.count;
  difference.has_wrong_cache = arrived.is_sound() && arrived.has(Defect::wrong_cached_count) &&
                               (before == nullptr || before->bytes != after.bytes);
  Diagnosis sent = before != nullptr ? diagnose(*before) : Diagnosis{};
  difference.old_count = sent.count;
  if (!arrived.is_sound()) {
    difference.damage = arrived.problems.front();
    const bool is_same = before != nullptr && !sent.is_sound() && before->size == after.size &&
                         hll::body_of(before->bytes) == hll::body_of(after.bytes);
    return is_same ? KeyStatus::damaged_before : KeyStatus::damaged;
  }
  if (before == nullptr) {
    return KeyStatus::is_new;
  }
  if (sent.is_sound()) {
    return compare_registers(before->bytes, after.bytes, difference);
  }
  if (!sent.repaired) {
    return KeyStatus::damaged_before;
  }
  difference.old_count = diagnose(value_of(*sent.repaired)).count;
  return compare_registers(*sent.repaired, after.bytes, difference);
}

KeyStatus compare_counts(const StoredValue& before, std::int64_t count, KeyDifference& difference) {
  const std::optional<std::string> sent = valid_form_of(before);
  if (!sent) {
    return KeyStatus::damaged_before;
  }
  const std::int64_t expected = diagnose(value_of(*sent)).count.value_or(0);
  difference = {.old_count = expected, .new_count = count, .is_by_count = true};
  if (is_near(count, expected)) {
    return KeyStatus::same_count;
  }
  return count > expected ? KeyStatus::grew : KeyStatus::count_fell;
}

}  // namespace

ExpiryChange compare_expiries(const Expiry& before, const Expiry& after, std::int64_t tolerance) {
  // TTL is rounded to seconds, on each side.
  constexpr double kRounding = 1100;
  if (!before.is_known || !after.is_known) {
    return ExpiryChange::unknown;
  }
  if (before.at && after.at) {
    const double shift = static_cast<double>(*after.at) - static_cast<double>(*before.at);
    if (std::abs(shift) <= static_cast<double>(tolerance) + kRounding) {
      return ExpiryChange::kept;
    }
    return shift > 0 ? ExpiryChange::renewed : ExpiryChange::earlier;
  }
  if (before.at) {
    return ExpiryChange::lost;
  }
  return after.at ? ExpiryChange::earlier : ExpiryChange::kept;
}

KeyDifference difference_between(const Lookup& old_side, const Lookup& new_side, std::int64_t now,
                                 std::int64_t tolerance) {
  if (old_side.is_unknown() || (new_side.is_unknown() && !new_side.count)) {
    return {KeyStatus::not_compared};
  }
  KeyDifference difference;
  const StoredValue& before = old_side.stored;
  if (old_side.held != Held::value) {
    difference.status = new_side.held == Held::value
                            ? compare_values(nullptr, new_side.stored, difference)
                            : KeyStatus::deleted;
    return difference;
  }
  if (new_side.held != Held::value && !new_side.count) {
    if (before.expiry.is_before(now + tolerance)) {
      return {KeyStatus::expired};
    }
    const Diagnosis sent = diagnose(before);
    if (sent.has(Defect::can_crash)) {  // a repair quarantines such a value, so do not restore it
      return {KeyStatus::damaged_before};
    }
    return {.status = new_side.held == Held::nothing ? KeyStatus::missing : KeyStatus::damaged,
            .old_count = sent.count};
  }
  difference.status = new_side.count ? compare_counts(before, *new_side.count, difference)
                                     : compare_values(&before, new_side.stored, difference);
  difference.expiry = compare_expiries(before.expiry, new_side.stored.expiry, tolerance);
  difference.old_size = new_side.count ? 0 : before.size;
  difference.new_size = new_side.stored.size;
  // A key that has expired may have been created again.
  if (before.expiry.is_before(now) && difference.status != KeyStatus::damaged &&
      !difference.has_wrong_cache &&
      (difference.status >= KeyStatus::registers_lost ||
       (difference.expiry != ExpiryChange::lost && difference.expiry != ExpiryChange::renewed))) {
    return {KeyStatus::expired};
  }
  return difference;
}

}  // namespace hllcheck::conformance
