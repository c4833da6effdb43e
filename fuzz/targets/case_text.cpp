// The readers of case files and of baselines: what they accept must be written and read back
// unchanged.
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/base/errors.hpp"
#include "harness/case/baseline.hpp"
#include "harness/case/case_file.hpp"

namespace hllcheck::fuzz::case_text_target {

template <auto kRead>
static bool survives_saving(std::string_view input) {
  decltype(kRead(input, "")) content;
  try {
    content = kRead(input, "input");
  } catch (const InputError&) {
    return false;
  }
  if (kRead(to_text(content), "output") != content) {
    throw std::logic_error("internal error: a file changes when it is saved and read back");
  }
  return true;
}

const RegisteredTarget kCases({"case-text", nullptr, survives_saving<read_case>});
const RegisteredTarget kBaselines({"baseline-text", nullptr, survives_saving<read_baseline>});

}  // namespace hllcheck::fuzz::case_text_target
