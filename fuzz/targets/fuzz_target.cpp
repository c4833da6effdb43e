#include "fuzz/targets/fuzz_target.hpp"

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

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

const FuzzTarget& target_named_by_own_file() {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&target_named_by_own_file), &own);
  std::string_view name = own.dli_fname == nullptr ? "" : own.dli_fname;
  name = name.substr(name.rfind('/') + 1);
  try {
    return fuzz_target_named(name.substr(0, name.find('.')));
  } catch (const InputError& error) {
    std::fprintf(stderr, "This program must be named after a fuzz target, but %s.\n", error.what());
    std::_Exit(2);
  }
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
  for (const FuzzTarget* target : fuzz_targets()) {
    if (target->name == name) {
      return *target;
    }
  }
  const auto names =
      mapped(fuzz_targets(), [](const FuzzTarget* one) { return std::string(one->name); });
  throw InputError("there is no fuzz target " + quote(name) + ". The fuzz targets are " +
                   joined(names, ", "));
}

const FuzzTarget& linked_target() {
  static const FuzzTarget& target = target_named_by_own_file();
  return target;
}

}  // namespace hllcheck::fuzz
