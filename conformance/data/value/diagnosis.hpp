// What is wrong with one stored value.
#pragma once

#include <vector>

#include "conformance/data/value/stored_value.hpp"
#include "hll/header.hpp"
#include "hll/registers.hpp"

namespace hllcheck::conformance {

enum class Defect {
  can_crash,
  damaged,
  passed_through_text,
  impossible_registers,
  saturated,
  wrong_cached_count,
  /// These two are not found from the bytes of a value alone.
  no_hyperloglog,
  not_counted,
};

struct Problem {
  Defect defect = Defect::damaged;
  /// Text for the report. Neither holds any of the value's bytes.
  std::string expected;
  std::string found;
  /// The offset of the first damaged byte.
  std::optional<std::size_t> offset;
};

struct Diagnosis {
  /// The worst comes first.
  std::vector<Problem> problems;
  /// These three are set only for a valid value.
  std::optional<hll::Encoding> encoding;
  hll::Histogram counts{};
  std::optional<std::int64_t> count;
  /// The cached count is not stale, and an older estimator computed it.
  bool has_older_count = false;
  /// The repaired value, if every problem can be undone exactly.
  std::optional<std::string> repaired;

  [[nodiscard]] bool has(Defect defect) const;
  /// Its registers can be trusted, whatever count is cached.
  [[nodiscard]] bool is_sound() const;
};

Diagnosis diagnose(const StoredValue& stored);

/// The bytes themselves if they have no problem, or else their repaired form if there is one.
std::optional<std::string> valid_form_of(const StoredValue& stored);

}  // namespace hllcheck::conformance
