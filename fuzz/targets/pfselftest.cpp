// PFSELFTEST takes no input and is slow, so a campaign runs it once instead of fuzzing it.
#include "fuzz/targets/fuzz_target.hpp"

namespace hllcheck::fuzz::pfselftest_target {

const RegisteredTarget kTarget({"pfselftest", [](std::string_view /*input*/) {
                                  return std::make_shared<const Case>(Case{{Step{"PFSELFTEST"}}});
                                }});

}  // namespace hllcheck::fuzz::pfselftest_target
