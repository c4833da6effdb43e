#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>

#include "fuzz/runtime/runtime.hpp"
#include "harness/base/errors.hpp"

namespace hllcheck::fuzz {
namespace {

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

const FuzzTarget& linked_target() {
  static const FuzzTarget& target = target_named_by_own_file();
  return target;
}

}  // namespace hllcheck::fuzz
