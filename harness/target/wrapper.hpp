// Makes a command of the user's harmless. It may bring someone's production configuration along.
#pragma once

#include "harness/target/recipes.hpp"

namespace hllcheck {

/// Confined starts show what the command would touch. If that is more than its own caches, flags
/// are added that override each file, address and peer, and that let hllcheck in. Throws CheckError
/// if those do not help, or if the kernel cannot confine; with `is_unsafe` it then runs as it is.
Recipe made_harmless(const Recipe& recipe, const std::string& name, bool is_unsafe);

}  // namespace hllcheck
