// What the sanitizers can see of a library, some of whose code hllcheck has not compiled.
#pragma once

#include "harness/compile/toolchain.hpp"

namespace hllcheck::harness {

/// The archives, object files and libraries in a linker's arguments, except the system's.
std::vector<fs::path> prebuilt_files(const Arguments& words);

bool has_asan_checks(const fs::path& file);

/// MemorySanitizer treats memory that uninstrumented code wrote as uninitialised. Throws Untestable
/// if there are `prebuilt` files, or `objects` call compiled parts of the C++ library.
void require_all_code_instrumented(const std::vector<fs::path>& prebuilt, const Arguments& objects);

}  // namespace hllcheck::harness
