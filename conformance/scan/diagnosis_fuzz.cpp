// Stored values: none that is damaged escapes a scan, and none that is whole is overlooked.

#include "conformance/scan/diagnosis.hpp"
#include "harness/base/reader_fuzzer.hpp"

namespace hllcheck {

bool read_fuzzed(std::string_view input) {
  const bool is_whole = static_cast<bool>(hll::parse(input));
  const bool is_faulted = !diagnose({0, "k", input.size(), std::string(input)}).findings.empty();
  require(is_whole || is_faulted, "damage is reported");
  require(!is_whole || starts_like_a_value(input), "a whole value is recognised");
  return is_whole;
}

}  // namespace hllcheck
