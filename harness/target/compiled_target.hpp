// The targets that hllcheck compiles with sanitizers: source: and library:.
#pragma once

#include "harness/compile/user_code.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

bool is_compiled_target(std::string_view name);

/// Throws InputError for a name that makes no sense, before anything is built.
std::unique_ptr<UserCode> open_user_code(const std::string& name, const Toolchain& tools);

/// The variables with which a sanitizer finds the names and lines of a stack.
Arguments symbolising_environment(const Toolchain& tools);

/// Builds it and starts it once. Throws InputError or CheckError.
std::unique_ptr<Target> make_compiled_target(
    const std::string& target, const UserCode& code,
    Instrumentation instrumentation = Instrumentation::guidance);
std::unique_ptr<Target> make_compiled_target(const std::string& name, Progress& progress);

}  // namespace hllcheck
