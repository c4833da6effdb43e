#include "fuzz/targets/fuzz_target.hpp"

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck {

namespace sparse_target {
extern const FuzzTarget kTarget;
}
namespace add_target {
extern const FuzzTarget kTarget;
}
namespace merge_target {
extern const FuzzTarget kTarget;
}
namespace dense_target {
extern const FuzzTarget kTarget;
}
namespace commands_target {
extern const FuzzTarget kTarget;
}
namespace pfselftest_target {
extern const FuzzTarget kTarget;
}
namespace byte_level_target {
extern const FuzzTarget kTarget;
}
namespace case_text_target {
extern const FuzzTarget kTarget;
}
namespace explain_input_target {
extern const FuzzTarget kTarget;
}
namespace baseline_text_target {
extern const FuzzTarget kTarget;
}

std::span<const FuzzTarget* const> fuzz_targets() {
  static constexpr std::array kAll{
      &sparse_target::kTarget,        &add_target::kTarget,       &merge_target::kTarget,
      &dense_target::kTarget,         &commands_target::kTarget,  &pfselftest_target::kTarget,
      &byte_level_target::kTarget,    &case_text_target::kTarget, &explain_input_target::kTarget,
      &baseline_text_target::kTarget,
  };
  return kAll;
}

const FuzzTarget& fuzz_target_named(std::string_view name) {
  std::vector<std::string> names;
  for (const FuzzTarget* target : fuzz_targets()) {
    if (target->name == name) {
      return *target;
    }
    names.emplace_back(target->name);
  }
  throw InputError("there is no fuzz target " + quote(name) + "; there are " + joined(names, ", "));
}

}  // namespace hllcheck
