#include "fuzz/targets/fuzz_target.hpp"

#include <algorithm>

#include "harness/base/errors.hpp"
#include "harness/base/text.hpp"

namespace hllcheck::fuzz {
namespace {

std::vector<const FuzzTarget*>& registered_targets() {
  static std::vector<const FuzzTarget*> all;
  return all;
}

auto place_in_order(const FuzzTarget* target) {
  return std::pair(target->space != nullptr ? target->space->usual_cost : UINT64_MAX, target->name);
}

}  // namespace

RegisteredTarget::RegisteredTarget(FuzzTarget target) noexcept : target_(target) {
  std::vector<const FuzzTarget*>& all = registered_targets();
  const auto next = std::ranges::find_if(all, [&](const FuzzTarget* other) {
    return place_in_order(&target_) < place_in_order(other);
  });
  all.insert(next, &target_);
}

std::vector<std::string> libfuzzer_options(const FuzzTarget& target) {
  if (target.space == nullptr || target.space->counts_repeats) {
    return {"entropic_scale_per_exec_time=1"};
  }
  // Later inputs get more time, and one edit each: a second would mostly undo their progress.
  return {"entropic=0", "mutate_depth=1", "reduce_inputs=0"};
}

std::span<const FuzzTarget* const> fuzz_targets() { return registered_targets(); }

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

}  // namespace hllcheck::fuzz
