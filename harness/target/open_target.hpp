// From what the user wrote to a target.
#pragma once

#include "harness/compile/user_code.hpp"
#include "harness/net/address.hpp"
#include "harness/system/run_context.hpp"
#include "harness/target/recipes.hpp"
#include "harness/target/sketch_facts.hpp"
#include "harness/target/target.hpp"

namespace hllcheck::harness {

/// Replaces each range of versions, such as redis@6.2..8.8, with the newest release of each series
/// in it.
std::vector<std::string> with_ranges_expanded(std::span<const std::string> written);

/// Installs and starts what each name stands for. Throws InputError for a name that stands for
/// nothing, and CheckError for a target that cannot be installed or started.
std::vector<std::unique_ptr<Target>> open_targets(std::span<const std::string> written,
                                                  Progress& progress, const Access& access = {});

// A library in any language, behind an adapter.

inline constexpr std::string_view kAdapterPrefix = "adapter:";

/// For adapter:COMMAND. Starts it once, to learn what it supports. Throws InputError or CheckError.
std::unique_ptr<Target> make_adapter_target(const std::string& written);

// A server as a target: one that hllcheck starts as often as need be, or one that is running.

// Each learns the server's facts first, and throws CheckError.

/// `name` is shown as it is.
std::unique_ptr<Target> make_managed_target(const std::string& name, Recipe recipe);
/// Unless it is `unsafe`, only what the safety rule allows is sent.
std::unique_ptr<Target> make_external_target(const Address& address, bool unsafe);

// A library in C or C++, compiled into a small server.

/// Asks a library's server what the library is and claims. Throws CheckError.
Hello hello_of_library(const fs::path& program, const std::string& name);

/// Wraps that server, so that it runs only the plans that the library claims to support.
std::unique_ptr<Target> make_library_target(std::unique_ptr<Target> server, const Hello& hello,
                                            FilesRead files);

// The targets that hllcheck compiles with sanitizers: source: and library:.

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

/// A command from the user may bring a production configuration along. This puts it in the sandbox
/// and tries it. If it would reach outside, flags are added that override each file, address and
/// peer, and that let hllcheck in. Throws CheckError if those do not help, or if there is no
/// sandbox for a command that needs one. Under --unsafe, the command runs as it is.
Recipe made_harmless(const Recipe& recipe, const std::string& name, const Access& access);

}  // namespace hllcheck::harness
