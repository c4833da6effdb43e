// The reader of case files: what it accepts must be written and read back unchanged.
#include "fuzz/targets/fuzz_target.hpp"
#include "harness/base/errors.hpp"
#include "harness/case/case_file.hpp"

namespace hllcheck::fuzz::case_text_target {

static bool read(std::string_view input) {
  CaseFile file;
  try {
    file = read_case(input, "input");
  } catch (const InputError&) {
    return false;
  }
  if (read_case(to_text(file), "output") != file) {
    throw std::logic_error("a case changes when it is saved");
  }
  return true;
}

const RegisteredTarget kTarget({"case-text", nullptr, read});

}  // namespace hllcheck::fuzz::case_text_target
