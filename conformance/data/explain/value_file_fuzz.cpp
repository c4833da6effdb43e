// The input of explain, in every form.

#include "conformance/data/explain/explain.hpp"
#include "harness/base/reader_fuzzer.hpp"

using namespace hllcheck::conformance;

bool read_fuzzed(std::string_view input) {
  const ValueFile file = read_value(input, std::nullopt);
  require(read_value(quote(file.bytes), ValueFormat::quoted).bytes == file.bytes ||
              file.bytes.starts_with('\0') || !explain(file, hll::Estimator::ertl).histogram,
          "a value comes back from its quoted form");
  require_printable(explain(file, hll::Estimator::ertl).report.headline);
  return true;
}
