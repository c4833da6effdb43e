// The bytes of a value, and the parser behind explain. Its text forms are fuzzed by
// value_file_fuzz.
#include "fuzz/targets/fuzz_target.hpp"
#include "hll/hll.hpp"

namespace hllcheck::fuzz::explain_input_target {

static bool read(std::string_view bytes) {
  const hll::Result<hll::Value> value = hll::parse(bytes);
  if (value ? *hll::parse(hll::serialize(*value)) != *value : value.error().offset > bytes.size()) {
    throw std::logic_error(
        "internal error: a value changes when it is saved and read back, or the offset of its "
        "damage is past its end");
  }
  return true;
}

const RegisteredTarget kTarget({"explain-input", nullptr, read});

}  // namespace hllcheck::fuzz::explain_input_target
