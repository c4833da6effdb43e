// Makes code count the instructions that it runs. They are LLVM's, after it has optimised and
// vectorised, so the count is near to what a processor does, and the same on every run.
#pragma once

#include "harness/compile/toolchain.hpp"

namespace hllcheck::harness {

/// LLVM's assembly, with calls of the functions in fuzz/runtime/work_meter.cpp.
std::string with_work_counted(std::string_view assembly);

/// `command` compiles one source file with Clang. Throws CheckError.
fs::path object_that_counts(const Toolchain& tools, const Arguments& command);

}  // namespace hllcheck::harness
