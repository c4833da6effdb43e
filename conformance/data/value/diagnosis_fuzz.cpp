// Stored values: no damaged value escapes a scan, and every repaired value is valid.

#include "conformance/data/value/diagnosis.hpp"
#include "conformance/data/value/text_forms.hpp"
#include "harness/base/reader_fuzzer.hpp"
#include "hll/hll.hpp"

using namespace hllcheck::conformance;

bool read_fuzzed(std::string_view input) {
  const hll::Result<hll::Value> value = hll::parse(input);
  const Diagnosis diagnosis = diagnose(value_of(input));
  require(value || !diagnosis.problems.empty(), "damage is reported");
  require(!value || starts_like_a_value(input), "a valid value is recognised");
  require(!diagnosis.encoding || (value && diagnosis.counts == hll::histogram(value->registers)),
          "the registers are those that the oracle parses");
  require(!diagnosis.encoding || diagnosis.count == hll::estimate(value->registers),
          "the count is the one that the oracle computes");
  require(!value || !diagnosis.has(Defect::damaged), "a valid value is not called damaged");
  require(!diagnosis.repaired || diagnose(value_of(*diagnosis.repaired)).problems.empty(),
          "a repaired value has no problem");
  return static_cast<bool>(value);
}
