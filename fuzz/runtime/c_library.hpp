// Reaches a function of the C library that a sanitizer, or this program, has replaced.
#pragma once

#include <dlfcn.h>

namespace hllcheck {

template <typename Function>
Function* from_c_library(Function* /*replacement*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace hllcheck
