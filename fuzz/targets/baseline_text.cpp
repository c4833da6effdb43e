// The reader of baselines: what it accepts must be written and read back unchanged.
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/base/errors.hpp"
#include "harness/case/baseline.hpp"

namespace hllcheck::fuzz::baseline_text_target {

static bool read(std::string_view input) {
  Baseline baseline;
  try {
    baseline = read_baseline(input, "input");
  } catch (const InputError&) {
    return false;
  }
  if (read_baseline(to_text(baseline), "output") != baseline) {
    throw std::logic_error("a baseline changes when it is saved");
  }
  return true;
}

const RegisteredTarget kTarget({"baseline-text", nullptr, read});

}  // namespace hllcheck::fuzz::baseline_text_target
