// A server that hllcheck starts, and starts again as often as need be.
#pragma once

#include "harness/target/recipes.hpp"
#include "harness/target/target.hpp"

namespace hllcheck {

/// Starts it once, to learn its facts. Throws CheckError.
std::unique_ptr<Target> make_managed_target(const std::string& name, Recipe recipe);

}  // namespace hllcheck
