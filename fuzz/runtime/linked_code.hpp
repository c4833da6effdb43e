// The code under test in a fuzzer's own process. An executable links linked_server.cpp or
// linked_library.cpp for it.
#pragma once

#include "harness/case/sketch_commands.hpp"
#include "harness/judge/transcript.hpp"

namespace hllcheck::fuzz::linked_code {

/// What the library can do; nothing for a server.
std::optional<SketchClaims> claims();

/// Runs a plan, which must list all its keys, on an empty keyspace with default settings. Nothing
/// if the code lacks one of the commands.
std::optional<Transcript> run(const Plan& plan);

/// Whether the plan that has just run loses memory each time. It may be run again to tell.
bool leaks(const Plan& plan);

/// Runs a plan again, and returns the first command that changes its key but would not reach a
/// replica, or that wrongly aborts or spares a WATCH of that key. The campaign then tries the case
/// with a real replica and other clients.
std::optional<hll::Command> command_with_wrong_effects(const Plan& plan);

}  // namespace hllcheck::fuzz::linked_code
