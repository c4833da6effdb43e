// The input of explain, and the oracle's parser behind it.
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/base/errors.hpp"
#include "harness/case/value_file.hpp"
#include "hll/hll.hpp"

namespace hllcheck::explain_input_target {

static bool read(std::string_view input) {
  std::string bytes;
  try {
    bytes = read_value(input, std::nullopt).bytes;
  } catch (const InputError&) {
    return false;
  }
  const hll::Result<hll::Value> value = hll::parse(bytes);
  if (value ? *hll::parse(hll::serialize(*value)) != *value : value.error().offset > bytes.size()) {
    throw std::logic_error("a value changes when it is saved, or its damage lies outside it");
  }
  return true;
}

extern constexpr FuzzTarget kTarget{"explain-input", nullptr, read};

}  // namespace hllcheck::explain_input_target
