// The code under test in a fuzzer's own process. An executable links linked_server.cpp or
// linked_library.cpp for it.
#pragma once

#include "harness/case/sketch_commands.hpp"
#include "harness/judge/transcript.hpp"

namespace hllcheck::fuzz::linked_code {

/// Nothing for a server.
std::optional<SketchClaims> claims();

/// With no keys and default settings at the start, given that each plan lists all its keys. Nothing
/// if it lacks one of the commands.
std::optional<Transcript> run(const Plan& plan);

/// Whether the plan that has just run loses memory each time. It may be run again to tell.
bool leaks(const Plan& plan);

}  // namespace hllcheck::fuzz::linked_code
